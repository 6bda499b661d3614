package io.reactorrdma.connection.internal.polling;

import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import java.util.function.LongSupplier;

/**
 * Spins through one kind of wait, for as long as that pays. Owned by one thread at a time.
 *
 * <p>It keeps an account. A spin that finds work in time earns what a wake-up would have cost. One
 * that runs out of time loses all that it took, whether no work came, a busy thread had the core,
 * or a quota stopped the process. When the account is empty, waits go without a spin for a while: a
 * sleeper costs nothing, and is woken ahead of a busy thread.
 *
 * <p>Where cores are short, the thread that is to make the work often waits for this very core, so
 * a spin yields. But Linux charges each yield a whole time slice, which any other thread on the
 * core may then use, so yields that nobody takes become rare.
 */
final class Spinner {
  /** About what a sleep and a wake-up cost on a quick host. */
  private static final long GAIN_NS = 10_000;

  /** So a few garbage collections do not stop a spinning that has paid. */
  private static final long MOST_SAVED_NS = 16_000_000;

  private static final int HOLD_GROWTH = 4;

  /** So spins that only test the water take a thousandth of the time. */
  private static final int HOLD_PER_LOSS = 1000;

  private static final long LONGEST_HOLD_NS = 1_000_000_000;

  /** A yield that takes longer than this has run another thread. */
  private static final long TAKEN_NS = 1_500;

  private static final long YIELD_STEP_NS = 2_000;
  private static final long LONGEST_YIELD_GAP_NS = 32_000;

  private final LongSupplier clockNs;
  private final Runnable giveWay;
  private long savedNs;
  private long holdNs;
  private long holdEndNs;
  private long yieldGapNs;

  // For the present wait.
  private boolean spinning;
  private long endNs;
  private long yieldAtNs;
  private long spunNs;

  Spinner(LongSupplier clockNs) {
    this(clockNs, Spinner::yieldCore);
  }

  Spinner(LongSupplier clockNs, Runnable giveWay) {
    this.clockNs = clockNs;
    this.giveWay = giveWay;
    this.holdEndNs = clockNs.getAsLong();
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private static void yieldCore() {
    Thread.yield();
  }

  /** Begins a wait, which spins for at most {@code spinNs}, if at all. */
  void begin(long nowNs, long spinNs) {
    spinning = spinNs > 0 && nowNs - holdEndNs >= 0;
    endNs = nowNs + spinNs;
    yieldAtNs = nowNs + yieldGapNs;
    spunNs = 0;
  }

  boolean isSpinning() {
    return spinning;
  }

  /**
   * Takes one step of the spin, which ends if its time is up, and returns the time afterwards.
   *
   * @param sinceNs a time since which the thread has done nothing but wait
   */
  long pause(long sinceNs) {
    Thread.onSpinWait();
    long nowNs = clockNs.getAsLong();
    if (nowNs - yieldAtNs >= 0 && nowNs - endNs < 0) {
      nowNs = offerCore(nowNs);
    }
    spunNs += nowNs - sinceNs;
    if (nowNs - endNs >= 0) {
      lose(nowNs);
    }
    return nowNs;
  }

  private long offerCore(long beforeNs) {
    giveWay.run();
    long nowNs = clockNs.getAsLong();
    boolean taken = nowNs - beforeNs > TAKEN_NS;
    yieldGapNs = taken ? 0 : Math.min(LONGEST_YIELD_GAP_NS, 2 * yieldGapNs + YIELD_STEP_NS);
    yieldAtNs = nowNs + yieldGapNs;
    return nowNs;
  }

  /** Ends the wait, whose work has come. */
  void found() {
    if (spinning && spunNs > 0) {
      count().add(Count.SPINS, 1);
      savedNs = Math.min(MOST_SAVED_NS, savedNs + GAIN_NS);
      holdNs = savedNs == MOST_SAVED_NS ? 0 : holdNs;
    }
    spinning = false;
  }

  private void lose(long nowNs) {
    count();
    spinning = false;
    savedNs -= spunNs;
    if (savedNs < 0) {
      savedNs = 0;
      long longestNs = Math.min(LONGEST_HOLD_NS, HOLD_PER_LOSS * spunNs);
      holdNs = Math.min(longestNs, Math.max(spunNs, HOLD_GROWTH * holdNs));
      holdEndNs = nowNs + holdNs;
    }
  }

  private Counters.Tally count() {
    Counters.Tally tally = Counters.LOOPS.mine();
    tally.add(Count.SPIN_NS, spunNs);
    return tally;
  }
}
