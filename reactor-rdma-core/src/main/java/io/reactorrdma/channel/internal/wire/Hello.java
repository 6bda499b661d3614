package io.reactorrdma.channel.internal.wire;

import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.CmId;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The private data with which one of our channels connects, and answers another of the same {@link
 * CmId#WIRE_VERSION}. It says what the sender's device and settings allow. Valkey sends none, and
 * ignores ours. Big-endian.
 *
 * <pre>
 * 0        4         5      6          8       9
 * | "RRDM" | version | zero | receives | flags |      flags: bit 0 counted, 1 lane, 2 sliding
 * </pre>
 *
 * The first six bytes keep their meaning in every version. The zero is where version 1 reads its
 * flags, whatever the sender's version.
 *
 * @param counted whether the sender's device needs {@linkplain CountedDialect counted receives}
 * @param lane whether the sender would use a {@link BulkLane}
 * @param sliding whether the sender can use the sliding window, with immediates
 * @param receives how many receives the sender has posted
 */
record Hello(boolean counted, boolean lane, boolean sliding, int receives) {
  private static final int MAGIC = 0x5252444d;
  private static final int BYTES = 9;
  private static final byte COUNTED = 1;
  private static final byte LANE = 2;
  private static final byte SLIDING = 4;

  /** Returns this end's hello, or null if it keeps to Valkey's protocol with every peer. */
  static @Nullable Hello offer(
      RcConnection connection, RdmaSettings settings, StreamLayout layout) {
    boolean lane = BulkLane.isPossible(connection, settings);
    boolean sliding =
        settings.slidingWindow()
            && connection.capabilities().has(DeviceFeature.SEND_WITH_IMMEDIATE);
    return layout.mayCount || settings.slidingWindow()
        ? new Hello(layout.mayCount, lane, sliding, layout.receives)
        : null;
  }

  /** Returns the wire version that the private data names, or 0 if it is not a hello. */
  static int versionOf(byte[] privateData) {
    return privateData.length > 4 && ByteBuffer.wrap(privateData).getInt() == MAGIC
        ? Byte.toUnsignedInt(privateData[4])
        : 0;
  }

  /** Returns null unless the private data is a hello of our own version. */
  static @Nullable Hello decode(byte[] privateData) {
    if (privateData.length < BYTES || versionOf(privateData) != CmId.WIRE_VERSION) {
      return null;
    }
    int receives = ByteBuffer.wrap(privateData).getChar(6);
    byte flags = privateData[8];
    return new Hello(
        (flags & COUNTED) != 0 && receives >= CountedDialect.FEWEST_RECEIVES,
        (flags & LANE) != 0,
        (flags & SLIDING) != 0,
        receives);
  }

  byte[] encode() {
    return ByteBuffer.allocate(BYTES)
        .putInt(MAGIC)
        .put((byte) CmId.WIRE_VERSION)
        .putChar(6, (char) receives)
        .put(8, (byte) ((counted ? COUNTED : 0) | (lane ? LANE : 0) | (sliding ? SLIDING : 0)))
        .array();
  }
}
