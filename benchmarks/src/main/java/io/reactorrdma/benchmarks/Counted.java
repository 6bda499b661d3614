package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.util.concurrent.TimeUnit;

/** Makes a trial of a tool that takes a count and not a time, by going on its last rate. */
final class Counted implements Contender.Trial {
  /** Runs this many operations. */
  interface Tool {
    Sample run(long count) throws IOException, InterruptedException;
  }

  /** A very short run gives a poor rate, so it is not trusted far. */
  private static final int MAX_GROWTH = 20;

  private final Tool tool;
  private final long leastCount;
  private long lastCount;
  private double perMs;

  Counted(long leastCount, Tool tool) {
    this.tool = tool;
    this.leastCount = leastCount;
  }

  @Override
  public int warmUpSlices() {
    return 1;
  }

  @Override
  public Sample run(long millis) throws IOException, InterruptedException {
    Sample sample;
    do {
      lastCount = Math.max(leastCount, Math.min((long) (perMs * millis), MAX_GROWTH * lastCount));
      sample = tool.run(lastCount);
      perMs = sample.operations * 1e6 / Math.max(1, sample.elapsedNs);
    } while (sample.elapsedNs < TimeUnit.MILLISECONDS.toNanos(millis) / 2);
    return sample;
  }
}
