package io.reactorrdma.benchmarks.programs;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Passes a turn to a second thread and waits for it to come back. A variant is {@code spin} or
 * {@code sleep}, for how both threads wait, and then the gap between round trips in microseconds.
 */
public final class HandOff {
  private final AtomicBoolean away = new AtomicBoolean();
  private final boolean spins;
  private volatile boolean finished;

  private HandOff(boolean spins) {
    this.spins = spins;
  }

  public static void main(String[] arguments) {
    Rounds.follow(
        () ->
            (endNs, variant) -> {
              String[] words = variant.split(" ", -1);
              return new HandOff(words[0].equals("spin")).run(endNs, Long.parseLong(words[1]));
            });
  }

  private Tally run(long endNs, long gapUs) throws Exception {
    Thread caller = Thread.currentThread();
    Thread other =
        new Thread(
            () -> {
              while (await(true)) {
                pass(false, caller);
              }
            });
    other.start();
    Tally tally =
        Caller.run(
            endNs,
            gapUs,
            () -> {
              pass(true, other);
              await(false);
            });
    finished = true;
    LockSupport.unpark(other);
    other.join();
    return tally;
  }

  private void pass(boolean value, Thread to) {
    away.set(value);
    if (!spins) {
      LockSupport.unpark(to);
    }
  }

  /** Returns false once the round is over. */
  private boolean await(boolean value) {
    while (away.get() != value && !finished) {
      if (spins) {
        Thread.onSpinWait();
      } else {
        LockSupport.park();
      }
    }
    return !finished;
  }
}
