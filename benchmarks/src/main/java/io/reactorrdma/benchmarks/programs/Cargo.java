package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;

/** The bytes of a stream: a few random messages of one size, over and over. */
final class Cargo {
  /** Odd, so that what an earlier pass left in a window or a buffer is not the right answer. */
  static final int MESSAGES = 3;

  private static final int LEAST_RECEIPT_BYTES = 4 << 20;

  /** To check every byte would cost as much as to carry it. */
  private static final int CHECK_STRIDE = 4093;

  final int messageBytes;

  /** The receiver reports its count each time that it has had this many bytes. */
  final int receiptBytes;

  private final byte[] bytes;

  Cargo(int messageBytes) {
    if (Integer.bitCount(messageBytes) != 1) {
      throw new IllegalArgumentException("A message's size is a power of two, not " + messageBytes);
    }
    this.messageBytes = messageBytes;
    this.receiptBytes = Math.max(messageBytes, LEAST_RECEIPT_BYTES);
    this.bytes = new byte[MESSAGES * messageBytes];
    new Random(1).nextBytes(bytes);
  }

  /** Returns the messages, in buffers that a program keeps for life. */
  List<ByteBuf> messages(IntFunction<ByteBuf> allocator) {
    List<ByteBuf> messages = new ArrayList<>();
    for (int i = 0; i < MESSAGES; i++) {
      messages.add(allocator.apply(messageBytes).writeBytes(bytes, i * messageBytes, messageBytes));
    }
    return messages;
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
