package io.reactorrdma.channel.internal;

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
 */
final class ControlMessage {
  static final int SIZE = 32;

  static final int GET_SERVER_FEATURE = 0;
  static final int SET_CLIENT_FEATURE = 1;
  static final int KEEPALIVE = 2;
  static final int REGISTER_MEMORY = 3;

  private ControlMessage() {}

  static int opcode(ByteBuf in, int at) {
    return in.getUnsignedShort(at);
  }

  static int select(ByteBuf in, int at) {
    return in.getUnsignedShort(at + 2);
  }

  static long features(ByteBuf in, int at) {
    return in.getLong(at + 24);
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

  static void putRegistration(ByteBuf out, int at, long address, int length, int key) {
    // An earlier copy may still be in flight from here, so no byte may change even for a moment.
    out.setLong(at, (long) REGISTER_MEMORY << 48).setLong(at + 8, 0);
    out.setLong(at + 16, address).setInt(at + 24, length).setInt(at + 28, key);
  }

  static void putFeatures(ByteBuf out, int at, int opcode, int select, long features) {
    out.setZero(at, SIZE).setShort(at, opcode).setShort(at + 2, select).setLong(at + 24, features);
  }
}
