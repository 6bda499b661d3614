package io.reactorrdma.benchmarks.programs;

import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** The operations of one round, and how long each took. Owned by one thread at a time. */
final class Tally {
  final Histogram latenciesNs = new Histogram(TimeUnit.MINUTES.toNanos(10), 3);
  long operations;

  /** What ends the line of the result, for a harness that expects it. */
  String note = "";

  void record(long latencyNs) {
    operations++;
    latenciesNs.recordValue(latencyNs);
  }

  void add(Tally other) {
    operations += other.operations;
    latenciesNs.add(other.latenciesNs);
  }
}
