package io.reactorrdma.channel.internal.wire;

import io.netty.buffer.ByteBuf;

/**
 * Reads and writes the control messages of Valkey Over RDMA: 32 bytes, big-endian.
 *
 * <pre>
 *                     0        2        4 ...  16             24        28      32
 * GetServerFeature    | 0      | select | zeros               | features        |
 * SetClientFeature    | 1      | select | zeros               | features        |
 * Keepalive           | 2      | zeros                                          |
 * RegisterXferMemory  | 3      | zeros         | address      | length  | key   |
 * </pre>
 *
 * Where receives are counted, one message of our own takes the place of all immediates. Each of its
 * numbers is what has been added since the last.
 *
 * <pre>
 *                     0        2        4         8         12         16
 * Progress            | 0x5252 | zeros  | written | renewed | receives | zeros |
 * </pre>
 *
 * Between two of our own ends, End (0x5254, and zeros) follows the last byte of an orderly close.
 */
final class ControlMessage {
  static final int SIZE = 32;

  static final int GET_SERVER_FEATURE = 0;
  static final int SET_CLIENT_FEATURE = 1;
  static final int KEEPALIVE = 2;
  static final int REGISTER_MEMORY = 3;
  static final int PROGRESS = 0x5252;
  static final int END = 0x5254;

  private ControlMessage() {}

  static int opcode(ByteBuf in, int at) {
    return in.getUnsignedShort(at);
  }

  static int select(ByteBuf in, int at) {
    return in.getUnsignedShort(at + 2);
  }

  static long address(ByteBuf in, int at) {
    return in.getLong(at + 16);
  }

  static long length(ByteBuf in, int at) {
    return in.getUnsignedInt(at + 24);
  }

  static int key(ByteBuf in, int at) {
    return in.getInt(at + 28);
  }

  static int written(ByteBuf in, int at) {
    return in.getInt(at + 4);
  }

  static int renewed(ByteBuf in, int at) {
    return in.getInt(at + 8);
  }

  static int receives(ByteBuf in, int at) {
    return in.getInt(at + 12);
  }

  static void putProgress(ByteBuf out, int at, int written, int renewed, int receives) {
    out.setShort(at, PROGRESS).setInt(at + 4, written).setInt(at + 8, renewed);
    out.setInt(at + 12, receives);
  }

  static void putEnd(ByteBuf out, int at) {
    out.setZero(at, SIZE).setShort(at, END);
  }

  static void putRegistration(ByteBuf out, int at, long address, int length, int key) {
    // An earlier copy may still be in flight from here, so no byte may change even for a moment.
    out.setLong(at, (long) REGISTER_MEMORY << 48).setLong(at + 8, 0);
    out.setLong(at + 16, address).setInt(at + 24, length).setInt(at + 28, key);
  }

  /** Writes the answer to a GetServerFeature. */
  static void putNoFeatures(ByteBuf out, int at, int select) {
    out.setZero(at, SIZE).setShort(at, GET_SERVER_FEATURE).setShort(at + 2, select);
  }
}
