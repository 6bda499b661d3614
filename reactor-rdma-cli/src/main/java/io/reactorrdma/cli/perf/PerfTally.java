package io.reactorrdma.cli.perf;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** What all the connections of a run have measured. Thread-safe. */
final class PerfTally {
  private static final long LONGEST_NS = TimeUnit.HOURS.toNanos(1);

  final Histogram address = histogram();
  final Histogram route = histogram();
  final Histogram connect = histogram();
  final Histogram submit = histogram();
  final Histogram completion = histogram();

  /** Operations that completed, but with the wrong bytes, length, key or value. */
  final LongAdder mismatches = new LongAdder();

  /** Counts the operations of the warm-up. */
  final LongAdder unmeasured = new LongAdder();

  final PerfSpan span;

  /** When the warm-up ends. It is set before the loads start. */
  volatile long measureFromNs;

  PerfTally(PerfSpan span) {
    this.span = span;
  }

  private static Histogram histogram() {
    return new ConcurrentHistogram(LONGEST_NS, 3);
  }

  static void add(Histogram histogram, long elapsedNs) {
    histogram.recordValue(Math.max(0, Math.min(elapsedNs, LONGEST_NS)));
  }

  void check(boolean right) {
    if (!right) {
      mismatches.increment();
    }
  }

  long completed() {
    return completion.getTotalCount();
  }
}
