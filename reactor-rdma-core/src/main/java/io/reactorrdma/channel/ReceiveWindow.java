package io.reactorrdma.channel;

/**
 * The arithmetic of the window that the peer writes to. It fills from its start to its last byte,
 * and is granted again only when all of it has been delivered.
 */
final class ReceiveWindow {
  private final int length;
  private int received;
  private int delivered;
  private boolean granted;

  ReceiveWindow(int length) {
    this.length = length;
  }

  int length() {
    return length;
  }

  /** Returns how many more bytes the peer may write. */
  int credit() {
    return granted ? length - received : 0;
  }

  /** Takes an immediate, which is unsigned, and returns false if it runs past the window. */
  boolean receive(int immediate) {
    if (Integer.toUnsignedLong(immediate) > credit()) {
      return false;
    }
    received += immediate;
    return true;
  }

  int readable() {
    return received - delivered;
  }

  int readOffset() {
    return delivered;
  }

  void deliver(int bytes) {
    delivered += bytes;
  }

  /** Returns whether a grant is due. One sent any sooner would race with the peer's writes. */
  boolean needsGrant() {
    return !granted || delivered == length;
  }

  void grant() {
    granted = true;
    received = 0;
    delivered = 0;
  }
}
