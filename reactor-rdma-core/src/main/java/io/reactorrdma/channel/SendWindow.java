package io.reactorrdma.channel;

/** The arithmetic of the peer's window: where the next byte goes, and how many may follow. */
final class SendWindow {
  private boolean known;
  private long address;
  private long credit;
  private int key;
  private long base;

  /** Takes a registration, whose address, length and key may all differ from the last. */
  void register(long address, long length, int key) {
    this.known = true;
    this.base = address;
    this.address = address;
    this.credit = length;
    this.key = key;
  }

  boolean isKnown() {
    return known;
  }

  long credit() {
    return credit;
  }

  long base() {
    return base;
  }

  int key() {
    return key;
  }

  /** Spends credit, and returns the address to write to. */
  long take(int bytes) {
    credit -= bytes;
    address += bytes;
    return address - bytes;
  }
}
