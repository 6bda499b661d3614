package io.reactorrdma.channel.internal.bulk;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The private data with which a client opens a bulk lane, and the server accepts it. Big-endian.
 *
 * <pre>
 * 0        4       12           16
 * | "RRDL" | token | block bytes |
 * </pre>
 *
 * @param blockBytes the longest message that its sender can receive
 */
record LaneHello(long token, int blockBytes) {
  private static final int MAGIC = 0x5252444c;
  private static final int BYTES = 16;

  /** Returns null if the private data is something else. */
  static @Nullable LaneHello decode(byte[] privateData) {
    ByteBuffer in = ByteBuffer.wrap(privateData);
    return privateData.length < BYTES || in.getInt(0) != MAGIC
        ? null
        : new LaneHello(in.getLong(4), in.getInt(12));
  }

  byte[] encode() {
    return ByteBuffer.allocate(BYTES).putInt(MAGIC).putLong(token).putInt(blockBytes).array();
  }
}
