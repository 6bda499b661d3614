package io.reactorrdma.channel.internal.wire;

import io.netty.buffer.ByteBuf;

/**
 * The arithmetic of the ring that the peer writes to. It fills from its start to its last byte, and
 * is granted again only when all of it has been delivered. With the sliding window it wraps around
 * instead, and delivered bytes are renewed a part at a time.
 *
 * <p>At the start, the first part of the memory may serve as the ring. Once the peer has no credit
 * left, the rest is granted, so it can still write a whole ring before any of it is delivered.
 */
public final class ReceiveRing {
  private static final long NEVER = Long.MAX_VALUE;

  private int length;
  private int firstPart;
  private int usable;
  private int lastGrant;

  // Positions in the stream.
  private long limit;
  private long received;
  private long delivered;

  /** The byte that follows the first part in memory. Those before it went round that part alone. */
  private long restFrom = NEVER;

  ReceiveRing(int length, int firstPart) {
    this.length = length;
    this.firstPart = firstPart;
    this.usable = firstPart;
  }

  /** Returns whether only the first part is usable so far. */
  boolean isPartial() {
    return usable < length;
  }

  /**
   * Makes the whole ring usable or, if the rest cannot be had, makes the first part the ring. The
   * peer must have no credit.
   */
  void settleLength(boolean hasRest) {
    length = hasRest ? length : usable;
    usable = length;
    if (hasRest && isGranted()) {
      restFrom = limit;
    } else {
      firstPart = length;
    }
  }

  int length() {
    return length;
  }

  /** Returns how many more bytes the peer may write. */
  int credit() {
    return (int) (limit - received);
  }

  /** Takes an immediate, which is unsigned, and returns false if it runs past the receive ring. */
  boolean receive(int immediate) {
    if (Integer.toUnsignedLong(immediate) > credit()) {
      return false;
    }
    received += immediate;
    return true;
  }

  public int readable() {
    return (int) (received - delivered);
  }

  /** Returns how many bytes the peer has written in all. */
  long received() {
    return received;
  }

  public long delivered() {
    return delivered;
  }

  /** Copies the next bytes out of the ring's memory, and counts them as delivered. */
  public void copyOut(ByteBuf memory, ByteBuf target, int bytes) {
    for (long end = delivered + bytes; delivered < end; ) {
      boolean early = delivered < restFrom;
      int lap = early ? firstPart : length;
      int offset = (int) ((early ? delivered : delivered - restFrom + firstPart) % lap);
      int piece = (int) Math.min(lap - offset, (early ? Math.min(end, restFrom) : end) - delivered);
      target.writeBytes(memory, offset, piece);
      delivered += piece;
    }
  }

  public void deliver(int bytes) {
    delivered += bytes;
  }

  /** Returns whether a grant is due. One sent any sooner would race with the peer's writes. */
  boolean needsGrant() {
    return delivered == limit || limit == restFrom;
  }

  /** Returns where the next grant starts. */
  int grantOffset() {
    return limit == restFrom ? firstPart : 0;
  }

  /** Returns the length of the grant. */
  int grant() {
    lastGrant = usable - grantOffset();
    limit += lastGrant;
    return lastGrant;
  }

  /** Returns whether the last grant was all that is usable, so that the peer can wrap around. */
  boolean canSlide() {
    return lastGrant == usable;
  }

  /** Returns whether the peer has been offered the receive ring at all. */
  boolean isGranted() {
    return limit > 0;
  }

  /** Returns whether a quarter of the ring has been delivered and not renewed. */
  boolean needsRenewal() {
    return 4 * unrenewed() >= usable;
  }

  /** Returns whether an eighth has, which is worth a renewal that wakes nobody. */
  boolean meritsRenewal() {
    return 8 * unrenewed() >= usable;
  }

  private long unrenewed() {
    return delivered + usable - limit;
  }

  /** Returns how many bytes that gives back to the peer. */
  int renew() {
    int bytes = (int) unrenewed();
    limit += bytes;
    return bytes;
  }
}
