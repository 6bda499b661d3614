package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.Random;

/** The bytes of a stream: a few random messages, over and over. */
public final class Cargo {
  public static final int MESSAGE_BYTES = 64 * 1024;

  /** The receiver reports its count each time that it has had this many messages. */
  static final int MESSAGES_PER_RECEIPT = 64;

  /** Odd, so that what an earlier pass left in a window or a buffer is not the right answer. */
  private static final int MESSAGES = 3;

  /** To check every byte would cost as much as to carry it. */
  private static final int CHECK_STRIDE = 4093;

  private final byte[] bytes = new byte[MESSAGES * MESSAGE_BYTES];
  private final ByteBuf buffer;

  Cargo() {
    new Random(1).nextBytes(bytes);
    buffer = ByteBufAllocator.DEFAULT.directBuffer(bytes.length).writeBytes(bytes);
  }

  ByteBuf message(long number) {
    return buffer.retainedSlice((int) (number % MESSAGES) * MESSAGE_BYTES, MESSAGE_BYTES);
  }

  /** Checks both ends, and a byte of each page, of what came at this position in the stream. */
  void check(ByteBuf read, long position) {
    int last = read.readableBytes() - 1;
    for (int i = 0; i < last + CHECK_STRIDE && last >= 0; i += CHECK_STRIDE) {
      int at = Math.min(i, last);
      if (read.getByte(read.readerIndex() + at) != bytes[(int) ((position + at) % bytes.length)]) {
        throw new IllegalStateException("Byte " + (position + at) + " of the stream is wrong");
      }
    }
  }
}
