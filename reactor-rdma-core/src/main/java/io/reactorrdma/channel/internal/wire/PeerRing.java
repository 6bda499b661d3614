package io.reactorrdma.channel.internal.wire;

/** The arithmetic of the peer's receive ring: where the next byte goes, and how many may follow. */
final class PeerRing {
  private boolean known;
  private long base;
  private long length;
  private int key;
  private long offset;
  private long credit;

  /** Takes a registration, whose address, length and key may all differ from the last. */
  void register(long address, long length, int key) {
    this.known = true;
    this.base = address;
    this.length = length;
    this.key = key;
    this.offset = 0;
    this.credit = length;
  }

  /** Takes back bytes of a sliding window, and returns false if that many had not been sent. */
  boolean renew(int bytes) {
    if (Integer.toUnsignedLong(bytes) > spent()) {
      return false;
    }
    credit += Integer.toUnsignedLong(bytes);
    return true;
  }

  boolean isKnown() {
    return known;
  }

  long length() {
    return length;
  }

  /** Returns how many bytes may follow in one piece. */
  long credit() {
    return Math.min(credit, length - offset);
  }

  /** Returns how many of the bytes sent the peer has not given back. */
  long spent() {
    return length - credit;
  }

  long base() {
    return base;
  }

  int key() {
    return key;
  }

  /** Spends credit, and returns the address to write to. */
  long take(int bytes) {
    long address = next();
    credit -= bytes;
    offset = offset + bytes == length ? 0 : offset + bytes;
    return address;
  }

  /** Returns the address of the next byte. */
  long next() {
    return base + offset;
  }
}
