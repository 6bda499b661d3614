package io.reactorrdma.channel.internal.bulk;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The private data with which a client opens a rail, and the server accepts it. Big-endian.
 *
 * <pre>
 * 0        4       12            16     24
 * | "RRDL" | token | block bytes | rail |
 * </pre>
 *
 * @param blockBytes the longest message that its sender can receive
 * @param rail a number that the client gives no other rail of the connection
 */
record LaneHello(long token, int blockBytes, long rail) {
  private static final int MAGIC = 0x5252444c;
  private static final int BYTES = 24;

  /** Returns null if the private data is something else. */
  static @Nullable LaneHello decode(byte[] privateData) {
    ByteBuffer in = ByteBuffer.wrap(privateData);
    return privateData.length < BYTES || in.getInt(0) != MAGIC
        ? null
        : new LaneHello(in.getLong(4), in.getInt(12), in.getLong(16));
  }

  byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(BYTES).putInt(MAGIC).putLong(token);
    return out.putInt(blockBytes).putLong(rail).array();
  }
}
