package io.reactorrdma.connection.internal.polling;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Lets an application's thread spin for a reply that usually comes sooner than the thread could
 * sleep and be woken. Only one thread spins at a time, and only as long as that pays. Thread-safe.
 */
public final class CallerSpin {
  private final long spinNs;
  private final LongSupplier clockNs;

  /** Whoever sets this owns the spinner. */
  private final AtomicBoolean taken = new AtomicBoolean();

  private final Spinner spinner;

  /** Takes the time for which the loops spin, of which a caller gets a quarter. */
  public CallerSpin(Duration spinTime) {
    this(spinTime.toNanos() / 4, System::nanoTime);
  }

  CallerSpin(long spinNs, LongSupplier clockNs) {
    this.spinNs = spinNs;
    this.clockNs = clockNs;
    this.spinner = new Spinner(clockNs);
  }

  /** Returns when the reply has come, or sooner. The caller then waits in its usual way. */
  public void await(BooleanSupplier replied) {
    if (spinNs > 0 && !replied.getAsBoolean() && taken.compareAndSet(false, true)) {
      try {
        spin(replied);
      } finally {
        taken.set(false);
      }
    }
  }

  private void spin(BooleanSupplier replied) {
    long nowNs = clockNs.getAsLong();
    spinner.begin(nowNs, spinNs);
    while (spinner.isSpinning() && !replied.getAsBoolean()) {
      nowNs = spinner.pause(nowNs);
    }
    spinner.found();
  }
}
