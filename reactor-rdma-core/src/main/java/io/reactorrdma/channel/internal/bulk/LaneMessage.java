package io.reactorrdma.channel.internal.bulk;

import io.netty.buffer.ByteBuf;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/**
 * The control message that runs a bulk lane. It travels on the stream's first queue pair, so it has
 * a place among the bytes of the receive ring. Big-endian; each count is what has been added since
 * the last.
 *
 * <pre>
 * 0        2       4      8        12        16     24      32
 * | 0x5253 | flags | sent | credit | arrived | rail | value |
 * </pre>
 *
 * @param sent messages on the rail whose bytes belong at this point of the stream
 * @param credit blocks that have been posted on the rail for the peer's messages
 * @param arrived messages of the peer's that have arrived, on any rail, with none missing before
 * @param rail the number that the client gave the rail
 * @param value what the flags say it is
 */
public record LaneMessage(int flags, int sent, int credit, int arrived, long rail, long value) {
  public static final int OPCODE = 0x5253;
  static final int BYTES = 32;

  /** The client asks for an offer, or the server asks the client to. */
  static final int WANT = 1;

  /** The server invites the client to open rails. The value is the token that lets it. */
  static final int OFFER = 2;

  /** The sender has more to send, and no credit left on the rail. */
  static final int STARVED = 4;

  /** The sender has used the rail's credit up with empty messages, and wants no more. */
  static final int IDLE = 8;

  /** The receiver has no block to give on the rail. */
  static final int DECLINE = 16;

  /** The sender holds these messages until it hears that they have arrived. */
  static final int CONFIRM = 32;

  /** The one message replaces a lost one. The value is that one's number in the stream, from 0. */
  static final int AGAIN = 64;

  /** The rail has ended. The value is how many messages ever arrived on it. */
  static final int GONE = 128;

  /** With {@link #GONE}: an error has ended it. */
  static final int FAILED = 256;

  /** The last 16 bytes are the address of a further card. A WANT or an OFFER ends the list. */
  static final int CARD = 512;

  public static LaneMessage read(ByteBuf in, int at) {
    return new LaneMessage(
        in.getUnsignedShort(at + 2),
        in.getInt(at + 4),
        in.getInt(at + 8),
        in.getInt(at + 12),
        in.getLong(at + 16),
        in.getLong(at + 24));
  }

  /** An IPv4 address is mapped into IPv6. */
  static LaneMessage ofCard(InetAddress address) {
    byte[] bytes = address.getAddress();
    ByteBuffer wide = ByteBuffer.allocate(16).putShort(10, (short) -1);
    wide.put(16 - bytes.length, bytes);
    return new LaneMessage(CARD, 0, 0, 0, wide.getLong(0), wide.getLong(8));
  }

  InetAddress card() {
    try {
      return InetAddress.getByAddress(ByteBuffer.allocate(16).putLong(rail).putLong(value).array());
    } catch (UnknownHostException wrongLength) {
      throw new AssertionError(wrongLength);
    }
  }

  void put(ByteBuf out, int at) {
    out.setShort(at, OPCODE).setShort(at + 2, flags).setInt(at + 4, sent).setInt(at + 8, credit);
    out.setInt(at + 12, arrived).setLong(at + 16, rail).setLong(at + 24, value);
  }

  /** Returns whether any of these flags is set. */
  boolean has(int anyFlag) {
    return (flags & anyFlag) != 0;
  }
}
