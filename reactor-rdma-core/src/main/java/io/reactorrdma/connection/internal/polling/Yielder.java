package io.reactorrdma.connection.internal.polling;

import java.util.function.LongSupplier;

/**
 * Lets a spinning thread give its core to another that is waiting for it. Where cores are short,
 * that other thread is often the very one whose work the spinner waits for.
 *
 * <p>A busy thread that is given the core keeps it for milliseconds, and a spent quota stops the
 * spinner for longer. After such a stall the core counts as wanted for a while. A spin then ends
 * where its first yield would be, since a sleeper is woken ahead of a busy thread, and a thread
 * that spins without yielding holds up the very work that it waits for. Owned by one thread at a
 * time.
 */
final class Yielder {
  /** A yield costs a system call, so a wait that ends sooner than this makes none. */
  private static final long FIRST_AFTER_NS = 4_000;

  private static final long BETWEEN_NS = 1_000;

  /** A yield that takes longer than this has run another thread. */
  private static final long TAKEN_NS = 1_500;

  /** No thread that only makes a call or answers one keeps the core for this long. */
  private static final long STALL_NS = 500_000;

  /**
   * A stall that comes alone, as a garbage collection does, means little. One that comes within
   * this many times its own length of the last holding back makes the next one longer.
   */
  private static final int CLOSE = 8;

  private static final int GROWTH = 4;

  /** So a busy thread is given well under 1% of the time, and its leaving is soon noticed. */
  private static final long LONGEST_HOLD_NS = 1_000_000_000;

  private final LongSupplier clockNs;
  private final Runnable giveWay;
  private long nextNs;
  private long holdNs;
  private long holdEndNs;
  private boolean taken;

  Yielder(LongSupplier clockNs) {
    this(clockNs, Yielder::yieldCore);
  }

  Yielder(LongSupplier clockNs, Runnable giveWay) {
    this.clockNs = clockNs;
    this.giveWay = giveWay;
    this.holdEndNs = clockNs.getAsLong();
  }

  /** A method of its own, so that BlockHound can allow this and nothing else. */
  @SuppressWarnings("ThreadPriorityCheck")
  private static void yieldCore() {
    Thread.yield();
  }

  /**
   * Starts a wait, which yields at once if another thread took a yield of the last one.
   *
   * @return how long to spin: less than {@code spinNs} if the core is wanted
   */
  long begin(long nowNs, long spinNs) {
    nextNs = taken ? nowNs : nowNs + FIRST_AFTER_NS;
    taken = false;
    return mayYield(nowNs) ? spinNs : Math.min(spinNs, FIRST_AFTER_NS);
  }

  boolean mayYield(long nowNs) {
    return nowNs - holdEndNs >= 0;
  }

  /**
   * Yields if that is due, and returns the time afterwards.
   *
   * @param sinceNs a time since which the thread has done nothing but wait
   */
  long offer(long sinceNs) {
    long nowNs = clockNs.getAsLong();
    if (!mayYield(sinceNs)) {
      return nowNs;
    }
    if (nowNs - nextNs >= 0 && nowNs - sinceNs <= STALL_NS) {
      giveWay.run();
      long afterNs = clockNs.getAsLong();
      boolean ranAnother = afterNs - nowNs > TAKEN_NS;
      taken |= ranAnother;
      nextNs = afterNs + (ranAnother ? 0 : BETWEEN_NS);
      nowNs = afterNs;
    }
    if (nowNs - sinceNs > STALL_NS) {
      holdBack(nowNs, nowNs - sinceNs);
    }
    return nowNs;
  }

  private void holdBack(long nowNs, long stallNs) {
    boolean follows = nowNs - holdEndNs < CLOSE * stallNs;
    holdNs = follows ? holdNs * GROWTH : holdNs / GROWTH;
    holdNs = Math.min(LONGEST_HOLD_NS, Math.max(stallNs, holdNs));
    holdEndNs = nowNs + holdNs;
  }
}
