package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;

/**
 * A copy of what a {@link Leg} has written to the peer's receive ring and the peer may still lack.
 * Such writes succeed at once, so their buffers cannot be kept. Large messages need no copy: they
 * stay in the channel's queue until the peer confirms them, and that confirms all before them too.
 * Positions count the leg's bytes of both kinds. Owned by the loop.
 */
final class KeptBytes {
  /** The most that is kept, which no receive ring of a leg exceeds. */
  static final int MOST_BYTES = 32 << 20;

  private static final int LEAST_BYTES = 4096;

  /** Consecutive bytes on the bulk lane, after {@code copiedBefore} bytes of the receive ring. */
  private static final class LaneRun {
    final long start;
    final long copiedBefore;
    long end;

    LaneRun(long start, long copiedBefore) {
      this.start = start;
      this.copiedBefore = copiedBefore;
      this.end = start;
    }
  }

  /** The last run that begins before the front of the channel's queue. */
  private LaneRun passed = new LaneRun(0, 0);

  private final ArrayDeque<LaneRun> later = new ArrayDeque<>(0);

  /** Its length is a power of two. */
  private byte[] ring = new byte[LEAST_BYTES];

  private long copied;

  /** Keeps bytes, with which {@code unconfirmed} of the receive ring's are unconfirmed in all. */
  void add(ByteBuf source, int index, int length, long unconfirmed) {
    if (unconfirmed > ring.length) {
      grow(unconfirmed);
    }
    int at = (int) copied & (ring.length - 1);
    int beforeWrap = Math.min(length, ring.length - at);
    source.getBytes(index, ring, at, beforeWrap);
    if (beforeWrap < length) {
      source.getBytes(index + beforeWrap, ring, 0, length - beforeWrap);
    }
    copied += length;
  }

  private void grow(long bytes) {
    if (bytes > MOST_BYTES) {
      throw new IllegalStateException("the peer's receive ring is larger than 32 MiB");
    }
    byte[] old = ring;
    ring = new byte[Integer.highestOneBit((int) bytes - 1) << 1];
    for (int at = 0; at < ring.length; at += old.length) {
      System.arraycopy(old, 0, ring, at, old.length);
    }
  }

  /** Notes that the lane took these bytes, while the channel's queue began at {@code front}. */
  void addLane(long start, long length, long front) {
    pass(front);
    LaneRun last = later.isEmpty() ? passed : later.getLast();
    if (last.end != start) {
      last = new LaneRun(start, copied);
      later.add(last);
    }
    last.end += length;
  }

  private void pass(long front) {
    while (!later.isEmpty() && later.element().start < front) {
      passed = later.remove();
    }
  }

  /**
   * Returns the bytes just before {@code front} that the peer may lack. It must have confirmed all
   * of the lane's before there.
   */
  byte[] before(long front, long unconfirmed) {
    pass(front);
    long to = passed.copiedBefore + front - passed.end;
    long from = Math.max(passed.copiedBefore, copied - unconfirmed);
    byte[] bytes = new byte[(int) Math.max(0, to - from)];
    int at = (int) from & (ring.length - 1);
    int beforeWrap = Math.min(bytes.length, ring.length - at);
    System.arraycopy(ring, at, bytes, 0, beforeWrap);
    System.arraycopy(ring, 0, bytes, beforeWrap, bytes.length - beforeWrap);
    return bytes;
  }
}
