package io.reactorrdma.cli.perf;

import java.time.Duration;

/**
 * How long a run of {@code perf} lasts.
 *
 * @param warmUp the time before operations are measured
 * @param duration the time to measure for, or zero to measure {@code count} on each connection
 */
record PerfSpan(Duration warmUp, Duration duration, long count) {
  static PerfSpan of(long count) {
    return new PerfSpan(Duration.ZERO, Duration.ZERO, count);
  }

  boolean isTimed() {
    return !duration.isZero();
  }

  /** Returns the count for the plan, which is unknown if the clock has a say. */
  long plannedCount() {
    return isTimed() || !warmUp.isZero() ? PerfPlan.OPEN_ENDED : count;
  }
}
