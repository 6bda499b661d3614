package io.reactorrdma.channel.internal.wire;

import java.util.concurrent.TimeUnit;

/**
 * Keeps a client from using up the 1,024 receives of a Valkey that has paused. Each immediate takes
 * one, and a write that finds none waits 655 ms, by a timer that only Valkey could shorten.
 *
 * <p>The protocol has no credit for receives, but Valkey posts all of them again before it sends
 * anything. So after 256 immediates with no word from the peer, small writes go without one, and a
 * later immediate covers them all. Those later ones are at least 1 ms apart, a gap that doubles
 * after every 32 up to 32 ms, which makes the receives last through a pause of 12 s. A 256th of the
 * peer's receive ring always gets an immediate, so a stream that only sends keeps its rate.
 */
final class WritePacer {
  private static final int UNPACED = 256;
  private static final int IMMEDIATES_PER_RING = 256;
  private static final long FIRST_GAP_NS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final int IMMEDIATES_PER_GAP = 32;
  private static final int DOUBLINGS = 5;

  private int unanswered;
  private long lastNs;

  void heard() {
    unanswered = 0;
  }

  boolean isPacing() {
    return unanswered >= UNPACED;
  }

  /** Counts an immediate. If {@link #isPacing} then, follow it with {@link #sentAt}. */
  void sent() {
    unanswered += unanswered < Integer.MAX_VALUE ? 1 : 0;
  }

  void sentAt(long nowNs) {
    lastNs = nowNs;
  }

  /** While pacing: returns how long an immediate for this many bytes must wait, or 0. */
  long waitNs(long bytes, long ringBytes, long nowNs) {
    if (bytes * IMMEDIATES_PER_RING >= ringBytes) {
      return 0;
    }
    long gapNs = FIRST_GAP_NS << Math.min(DOUBLINGS, (unanswered - UNPACED) / IMMEDIATES_PER_GAP);
    return Math.max(0, gapNs - (nowNs - lastNs));
  }
}
