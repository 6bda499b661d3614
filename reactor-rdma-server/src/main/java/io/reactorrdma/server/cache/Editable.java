package io.reactorrdma.server.cache;

import java.util.Arrays;

/**
 * A string that APPEND and SETRANGE change in place, so that many small edits do not each copy it.
 * Readers get copies. Guarded by the lock of its shard.
 */
final class Editable {
  private byte[] bytes;
  private int length;

  Editable(byte[] initial) {
    bytes = initial.clone();
    length = initial.length;
  }

  int length() {
    return length;
  }

  int capacity() {
    return bytes.length;
  }

  byte[] array() {
    return bytes;
  }

  /**
   * Writes at {@code offset}, padding with zeros, and keeps spare room up to {@code maxCapacity}.
   */
  void write(int offset, byte[] part, int maxCapacity) {
    int end = offset + part.length;
    if (end > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(end, Math.min(maxCapacity, length + length / 4)));
    }
    System.arraycopy(part, 0, bytes, offset, part.length);
    length = Math.max(length, end);
  }
}
