package io.reactorrdma.resp.internal;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;

/**
 * Collects a line or a payload that arrives in pieces. It never holds more than twice the bytes
 * that have arrived, and copies each a bounded number of times. Owned by its decoder's thread.
 */
final class Accumulator {
  private static final byte[] EMPTY = {};
  private static final int KEPT_CAPACITY = 256;

  private byte[] bytes = EMPTY;
  private int length;

  byte[] array() {
    return bytes;
  }

  int length() {
    return length;
  }

  /** Takes {@code count} bytes, never growing past {@code expected} unless they need it. */
  void append(ByteBuf in, int count, int expected) {
    int needed = length + count;
    if (needed > bytes.length) {
      bytes = Arrays.copyOf(bytes, (int) Math.max(needed, Math.min(expected, 2L * bytes.length)));
    }
    in.readBytes(bytes, length, count);
    length = needed;
  }

  /** Takes what has arrived of a payload that ends at {@code total}; true when it is whole. */
  boolean fill(ByteBuf in, int total) {
    append(in, Math.min(total - length, in.readableBytes()), total);
    return length == total;
  }

  /**
   * Takes bytes up to the next {@code delimiter}, which it consumes but does not keep. Gives up
   * once it holds more than {@code limit}.
   *
   * @return whether the delimiter was found
   */
  boolean readUntil(ByteBuf in, char delimiter, int limit) {
    int span = Math.min(in.readableBytes(), limit + 1 - length);
    int before = in.bytesBefore(span, (byte) delimiter);
    append(in, before < 0 ? span : before, limit + 1);
    if (before >= 0) {
      in.skipBytes(1);
    }
    return before >= 0;
  }

  /** Gives the bytes away, and starts again. */
  byte[] take() {
    byte[] taken = length == bytes.length ? bytes : Arrays.copyOf(bytes, length);
    bytes = EMPTY;
    length = 0;
    return taken;
  }

  void clear() {
    length = 0;
    if (bytes.length > KEPT_CAPACITY) {
      bytes = EMPTY;
    }
  }
}
