package io.reactorrdma.channel.internal;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The private data with which one of our channels connects, and answers another. It settles what
 * must be known before the first message, which is too early for {@link Features}. Valkey and the
 * first release send none, and ignore ours. Big-endian.
 *
 * <pre>
 * 0        4         5       6          8
 * | "RRDM" | version | flags | receives |      flags: bit 0 asks for counted receives,
 *                                                   bit 1 allows a bulk lane,
 *                                                   bit 2 announces its close with End
 * </pre>
 *
 * A later version may add flags and append fields.
 *
 * @param counted whether the sender's device needs {@linkplain ReceiveCredits counted receives}
 * @param lane whether the sender would use a {@link BulkLane}
 * @param ends whether the sender ends an orderly close with {@link ControlMessage#END}
 * @param receives how many receives the sender has posted
 */
record Hello(boolean counted, boolean lane, boolean ends, int receives) {
  private static final int MAGIC = 0x5252444d;
  private static final int BYTES = 8;
  private static final byte VERSION = 1;
  private static final byte COUNTED = 1;
  private static final byte LANE = 2;
  private static final byte ENDS = 4;

  /** Returns null if the private data is not a hello. */
  static @Nullable Hello decode(byte[] privateData) {
    ByteBuffer in = ByteBuffer.wrap(privateData);
    if (privateData.length < BYTES || in.getInt(0) != MAGIC) {
      return null;
    }
    int receives = in.getChar(6);
    return new Hello(
        (in.get(5) & COUNTED) != 0 && receives >= ReceiveCredits.FEWEST,
        (in.get(5) & LANE) != 0,
        (in.get(5) & ENDS) != 0,
        receives);
  }

  byte[] encode() {
    return ByteBuffer.allocate(BYTES)
        .putInt(MAGIC)
        .put(VERSION)
        .put((byte) ((counted ? COUNTED : 0) | (lane ? LANE : 0) | (ends ? ENDS : 0)))
        .putChar((char) receives)
        .array();
  }
}
