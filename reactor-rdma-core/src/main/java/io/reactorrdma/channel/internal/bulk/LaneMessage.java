package io.reactorrdma.channel.internal.bulk;

import io.netty.buffer.ByteBuf;

/**
 * The control message that runs a bulk lane. It travels on the stream's first queue pair, so it has
 * a place among the bytes of the receive ring. Big-endian; each count is what has been added since
 * the last.
 *
 * <pre>
 * 0        2       4      8        12        16 ...  24      32
 * | 0x5253 | flags | sent | credit | arrived | zeros | token |
 * </pre>
 *
 * @param sent messages on the lane whose bytes belong at this point of the stream
 * @param credit blocks that have been posted for the peer's messages
 * @param arrived messages of the peer's that have arrived
 * @param token with {@link #OFFER}, what lets the client open the lane
 */
public record LaneMessage(int flags, int sent, int credit, int arrived, long token) {
  public static final int OPCODE = 0x5253;
  static final int BYTES = 32;

  /** The client asks for an offer. */
  static final int WANT = 1;

  /** The server invites the client to open the lane. */
  static final int OFFER = 2;

  /** The sender has more to send, and no credit left. */
  static final int STARVED = 4;

  /** The sender has used its credit up with empty messages, and wants no more. */
  static final int IDLE = 8;

  /** The receiver has no block to give, so the sender should use the receive ring. */
  static final int DECLINE = 16;

  public static LaneMessage read(ByteBuf in, int at) {
    return new LaneMessage(
        in.getUnsignedShort(at + 2),
        in.getInt(at + 4),
        in.getInt(at + 8),
        in.getInt(at + 12),
        in.getLong(at + 24));
  }

  void put(ByteBuf out, int at) {
    out.setShort(at, OPCODE).setShort(at + 2, flags).setInt(at + 4, sent);
    out.setInt(at + 8, credit).setInt(at + 12, arrived).setLong(at + 24, token);
  }

  boolean has(int flag) {
    return (flags & flag) != 0;
  }
}
