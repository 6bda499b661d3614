package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** One side of a comparison, and its samples so far. */
final class Contender {
  /** Runs the work for about this long. */
  interface Trial {
    Sample run(long millis) throws IOException, InterruptedException;

    /** Several let the compilers meet the start and the end of a round before one is measured. */
    default int warmUpSlices() {
      return 4;
    }
  }

  final String name;

  /** What carries the bytes. No figure is shown without it. */
  final String fabric;

  final Trial trial;
  final List<Sample> samples = new ArrayList<>();

  /** The size of a stream's messages, or 0. */
  int messageBytes;

  Contender(String name, String fabric, Trial trial) {
    this.name = name;
    this.fabric = fabric;
    this.trial = trial;
  }

  Contender withMessageBytes(int bytes) {
    messageBytes = bytes;
    return this;
  }

  String label() {
    return name + ", " + fabric;
  }

  Spread spread(ToDoubleFunction<Sample> figure) {
    return Spread.of(samples.stream().mapToDouble(figure));
  }
}
