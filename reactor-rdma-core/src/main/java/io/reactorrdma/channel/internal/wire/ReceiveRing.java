package io.reactorrdma.channel.internal.wire;

import io.netty.buffer.ByteBuf;

/**
 * The arithmetic of the ring that the peer writes to. It fills from its start to its last byte, and
 * is granted again only when all of it has been delivered. With the sliding window it wraps around
 * instead, and delivered bytes are renewed a part at a time.
 *
 * <p>A ring may start with only its first part usable. The rest is granted as soon as that part has
 * been filled, so the peer can still write a whole ring before any of it is delivered.
 */
public final class ReceiveRing {
  private int length;
  private int usable;
  private int lastGrant;

  // Positions in the stream.
  private long limit;
  private long received;
  private long delivered;

  private int readOffset;

  ReceiveRing(int length, int firstPart) {
    this.length = length;
    this.usable = firstPart;
  }

  /** Returns whether only the first part is usable so far. */
  boolean isPartial() {
    return usable < length;
  }

  /** Makes the whole ring usable or, if the rest cannot be had, makes the first part the ring. */
  void settleLength(boolean hasRest) {
    length = hasRest ? length : usable;
    usable = length;
    readOffset %= length;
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
    int beforeWrap = Math.min(bytes, length - readOffset);
    target.writeBytes(memory, readOffset, beforeWrap);
    if (beforeWrap < bytes) {
      target.writeBytes(memory, 0, bytes - beforeWrap);
    }
    deliver(bytes);
  }

  public void deliver(int bytes) {
    delivered += bytes;
    readOffset += readOffset + bytes < length ? bytes : bytes - length;
  }

  /** Returns whether a grant is due. One sent any sooner would race with the peer's writes. */
  boolean needsGrant() {
    return delivered == limit || (received == limit && limit < usable);
  }

  /** Returns where the next grant starts. */
  int grantOffset() {
    return limit < length ? (int) limit : 0;
  }

  /** Returns the length of the grant. */
  int grant() {
    lastGrant = usable - grantOffset();
    limit += lastGrant;
    return lastGrant;
  }

  /** Returns whether the peer knows the receive ring as a whole, so that it can wrap around. */
  boolean canSlide() {
    return lastGrant == length;
  }

  /** Returns whether the peer has been offered the receive ring at all. */
  boolean isGranted() {
    return limit > 0;
  }

  /** Returns whether a quarter of the ring has been delivered and not renewed. */
  boolean needsRenewal() {
    return 4 * (delivered + length - limit) >= length;
  }

  /** Returns how many bytes that gives back to the peer. */
  int renew() {
    int bytes = (int) (delivered + length - limit);
    limit += bytes;
    return bytes;
  }
}
