package io.reactorrdma.connection.internal.polling;

import java.util.function.LongSupplier;

/**
 * Lets a spinning thread give its core to another that is waiting for it. Where cores are short,
 * that other thread is often the very one whose work the spinner waits for.
 *
 * <p>A busy thread that is given the core keeps it for milliseconds. So yields that take that long
 * may use only a tenth of the time. Owned by one thread at a time.
 */
final class Yielder {
  /** A yield costs a system call, so a wait that ends sooner than this makes none. */
  private static final long FIRST_AFTER_NS = 4_000;

  private static final long BETWEEN_NS = 1_000;

  /** A yield that takes longer than this has run another thread. */
  private static final long TAKEN_NS = 1_500;

  /** A yield that takes longer than this adds to a debt, which the passing of time pays off. */
  private static final long LONG_NS = 1_000_000;

  private static final int DEBT_FACTOR = 10;

  /** So that a few long yields, as to the JIT compiler, do not stop the yielding. */
  private static final long MOST_DEBT_NS = 500_000_000;

  private final LongSupplier clockNs;
  private final Runnable giveWay;
  private long nextNs;
  private long debtEndNs;
  private boolean wanted;

  Yielder(LongSupplier clockNs) {
    this(clockNs, Yielder::yieldCore);
  }

  Yielder(LongSupplier clockNs, Runnable giveWay) {
    this.clockNs = clockNs;
    this.giveWay = giveWay;
    this.debtEndNs = clockNs.getAsLong();
  }

  /** A method of its own, so that BlockHound can allow this and nothing else. */
  @SuppressWarnings("ThreadPriorityCheck")
  private static void yieldCore() {
    Thread.yield();
  }

  /**
   * Starts a wait, which yields at once if another thread took a yield of the last one.
   *
   * @return how long to spin: a quarter of {@code spinNs} if the core cannot be shared meanwhile
   */
  long begin(long nowNs, long spinNs) {
    nextNs = wanted ? nowNs : nowNs + FIRST_AFTER_NS;
    wanted = false;
    return mayYield(nowNs) ? spinNs : spinNs / 4;
  }

  boolean mayYield(long nowNs) {
    return debtEndNs - nowNs < MOST_DEBT_NS;
  }

  /** Yields if that is due, and returns the time afterwards. */
  long offer() {
    long nowNs = clockNs.getAsLong();
    if (nowNs - nextNs < 0 || !mayYield(nowNs)) {
      return nowNs;
    }
    giveWay.run();
    long afterNs = clockNs.getAsLong();
    long tookNs = afterNs - nowNs;
    wanted |= tookNs > TAKEN_NS;
    if (tookNs > LONG_NS) {
      long debtNs = Math.max(0, debtEndNs - nowNs) + DEBT_FACTOR * tookNs;
      debtEndNs = nowNs + Math.min(debtNs, 2 * MOST_DEBT_NS);
    }
    nextNs = afterNs + (tookNs > TAKEN_NS ? 0 : BETWEEN_NS);
    return afterNs;
  }
}
