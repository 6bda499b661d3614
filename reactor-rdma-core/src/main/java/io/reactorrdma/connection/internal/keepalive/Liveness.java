package io.reactorrdma.connection.internal.keepalive;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Decides when to send a keepalive and when to give the peer up. It counts ticks instead of reading
 * a clock, so the data path reads none, and a pause of our own is not held against the peer.
 */
final class Liveness {
  enum Verdict {
    FINE,
    KEEPALIVE,
    DEAD
  }

  private static final long LONGEST_TICK_NS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long SHORTEST_TICK_NS = TimeUnit.MILLISECONDS.toNanos(1);

  private final long keepaliveNs;
  private final long deadlineNs;
  private final long tickNs;
  private boolean heard;
  private boolean confirmed;
  private boolean wasAwaiting;
  private long quietNs;
  private long waitedNs;

  /** Zero turns either off. */
  Liveness(Duration keepalive, Duration deadline) {
    this.keepaliveNs = keepalive.isZero() ? Long.MAX_VALUE : keepalive.toNanos();
    this.deadlineNs = deadline.isZero() ? Long.MAX_VALUE : deadline.toNanos();
    long quarter = Math.min(keepaliveNs, deadlineNs) / 4;
    this.tickNs = Math.max(SHORTEST_TICK_NS, Math.min(LONGEST_TICK_NS, quarter));
  }

  long tickNs() {
    return tickNs;
  }

  /** Notes that something came from the peer. */
  void heard() {
    heard = true;
  }

  /** Notes that a send completed. */
  void confirmed() {
    heard = true;
    confirmed = true;
  }

  /**
   * Lets one tick pass.
   *
   * @param awaiting whether a send completion is due
   * @param unconfirmed whether there are sends that no completion will confirm
   */
  Verdict tick(boolean awaiting, boolean unconfirmed) {
    quietNs = heard ? 0 : quietNs + tickNs;
    waitedNs = awaiting && wasAwaiting && !confirmed ? waitedNs + tickNs : 0;
    heard = false;
    confirmed = false;
    wasAwaiting = awaiting;
    if (awaiting) {
      return waitedNs >= deadlineNs ? Verdict.DEAD : Verdict.FINE;
    }
    wasAwaiting = unconfirmed || quietNs >= keepaliveNs;
    return wasAwaiting ? Verdict.KEEPALIVE : Verdict.FINE;
  }
}
