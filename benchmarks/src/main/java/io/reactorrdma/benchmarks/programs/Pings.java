package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;

/**
 * Makes one connection's messages, each its own number repeated, and checks every byte of their
 * echoes. Owned by the connection's loop.
 */
final class Pings {
  static final int SIZE = 64;

  private long sent;
  private long echoedBytes;

  ByteBuf next(ByteBufAllocator allocator) {
    ByteBuf message = allocator.directBuffer(SIZE);
    for (int i = 0; i < SIZE; i += Long.BYTES) {
      message.writeLongLE(sent);
    }
    sent++;
    return message;
  }

  /** Checks the next bytes of the echo, and returns how many messages they complete. */
  int check(ByteBuf echo) {
    long before = echoedBytes / SIZE;
    for (int i = echo.readerIndex(), end = echo.writerIndex(); i < end; ) {
      long number = echoedBytes / SIZE;
      int offset = (int) (echoedBytes % Long.BYTES);
      boolean whole = offset == 0 && end - i >= Long.BYTES;
      boolean same =
          whole ? echo.getLongLE(i) == number : echo.getByte(i) == (byte) (number >>> (8 * offset));
      if (!same || number >= sent) {
        throw new IllegalStateException("The echo of message " + number + " is wrong");
      }
      int step = whole ? Long.BYTES : 1;
      i += step;
      echoedBytes += step;
    }
    return (int) (echoedBytes / SIZE - before);
  }
}
