package io.reactorrdma.verbs.shm.internal.queue;

import java.nio.ByteBuffer;

/**
 * The peer's receive that a sender is about to use. Reused. In a queue's file it is key u32 |
 * offset u32 | length u32 | ticket u32.
 */
final class Receive {
  static final int BYTES = 16;

  int key;
  int offset;
  int length;

  /** What the owner of a shared receive queue knows it by; 0 in any other queue. */
  int ticket;

  static void write(ByteBuffer file, int at, int key, int offset, int length, int ticket) {
    file.putInt(at, key).putInt(at + 4, offset).putInt(at + 8, length).putInt(at + 12, ticket);
  }

  void read(ByteBuffer file, int at) {
    key = file.getInt(at);
    offset = file.getInt(at + 4);
    length = file.getInt(at + 8);
    ticket = file.getInt(at + 12);
  }
}
