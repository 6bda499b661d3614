package io.reactorrdma.cli.perf;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** One plan on all its connections, and what they have measured. Thread-safe. */
final class PerfRun {
  private static final long LONGEST_NS = TimeUnit.HOURS.toNanos(1);

  final PerfOptions options;
  final PerfPlan plan;
  final Histogram submit = histogram();
  final Histogram completion = histogram();

  /** The steps of connecting, in their order. Only the thread that connects uses it. */
  final Map<String, Histogram> setUp = new LinkedHashMap<>();

  /** Operations that completed, but with the wrong bytes, length, key or value. */
  final LongAdder mismatches = new LongAdder();

  /** Counts the operations of the warm-up. */
  final LongAdder unmeasured = new LongAdder();

  /** When the warm-up ends. It is set before the loads start. */
  volatile long measureFromNs;

  PerfRun(PerfOptions options, PerfPlan plan) {
    this.options = options;
    this.plan = plan;
  }

  private static Histogram histogram() {
    return new ConcurrentHistogram(LONGEST_NS, 3);
  }

  static void add(Histogram histogram, long elapsedNs) {
    histogram.recordValue(Math.max(0, Math.min(elapsedNs, LONGEST_NS)));
  }

  void addStep(String name, long elapsedNs) {
    add(setUp.computeIfAbsent(name, first -> histogram()), elapsedNs);
  }

  void check(boolean right) {
    if (!right) {
      mismatches.increment();
    }
  }

  /** Returns the time since the warm-up ended, which is negative until then. */
  long measuredNs() {
    return System.nanoTime() - measureFromNs;
  }

  long completed() {
    return completion.getTotalCount();
  }

  /** Returns the operations to measure on all connections, unless the run has a duration. */
  long total() {
    return options.count * options.connections;
  }
}
