package io.reactorrdma.verbs.shm;

/** The peer's receive that a sender is about to use. Reused. */
final class Receive {
  int key;
  int offset;
  int length;

  /** What the owner of a shared receive queue knows it by. */
  int ticket;

  void set(int key, int offset, int length, int ticket) {
    this.key = key;
    this.offset = offset;
    this.length = length;
    this.ticket = ticket;
  }
}
