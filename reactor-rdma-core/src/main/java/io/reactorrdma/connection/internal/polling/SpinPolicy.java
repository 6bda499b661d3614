package io.reactorrdma.connection.internal.polling;

import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;

/**
 * Decides whether a loop should spin or sleep at once. A spin that finds nothing has wasted a core,
 * and where cores are short it has also kept the peer from answering. So after a few such spins in
 * a row, more and more waits go without one, until one pays again. Owned by the loop.
 */
final class SpinPolicy {
  private static final int MISSES_FORGIVEN = 3;

  /** So the spins that test the water delay under 1 wait in 100. */
  private static final int MOST_SKIPPED = 256;

  /** Slow, so that a core that is taken for a moment costs little more than that moment. */
  private static final int GROWTH = 2;

  private int misses;
  private int skipLength;
  private int skipsLeft;

  /** Returns whether to spin for the wait that now begins. */
  boolean shouldSpin() {
    if (skipsLeft == 0) {
      return true;
    }
    skipsLeft--;
    return false;
  }

  /** Counts a stretch of a spin that may last until {@code endNs}. Returns whether it goes on. */
  boolean spun(long startNs, long nowNs, long endNs, boolean foundWork) {
    Counters.Tally tally = Counters.LOOPS.mine();
    tally.add(Count.SPIN_NS, nowNs - startNs);
    if (foundWork) {
      tally.add(Count.SPINS, 1);
    }
    // Work found after the time is up means that this thread lost its core meanwhile.
    if (nowNs - endNs >= 0) {
      missed();
      return false;
    }
    if (foundWork) {
      hit();
    }
    return !foundWork;
  }

  void hit() {
    misses = 0;
    skipLength = Math.max(0, skipLength - 1);
  }

  void missed() {
    if (misses < MISSES_FORGIVEN) {
      misses++;
    } else {
      skipLength = Math.min(MOST_SKIPPED, skipLength + GROWTH);
      skipsLeft = skipLength;
    }
  }
}
