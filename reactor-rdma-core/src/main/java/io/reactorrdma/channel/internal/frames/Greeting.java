package io.reactorrdma.channel.internal.frames;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.reactorrdma.verbs.internal.CmId;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * A client's first bytes on TCP. Its first line is no request in HTTP, RESP or TLS, so their
 * servers refuse it at once and close. Big-endian.
 *
 * <pre>
 * 0                              26        27      28      36        52     54
 * | "*reactor-rdma-greeting" CRLF CRLF | version | flags | nonce | address | port |
 * </pre>
 *
 * @param nonce makes the answer unlike any bytes that the server's application has sent before it
 * @param source the client's address as it sees it; IPv4 is sent mapped into IPv6
 * @param bypassProxy whether the client's user lets the stream move past a proxy
 */
public record Greeting(long nonce, InetSocketAddress source, boolean bypassProxy) {
  public static final int BYTES = 54;

  private static final byte[] PREFIX = "*reactor-rdma-greeting\r\n\r\n".getBytes(US_ASCII);
  private static final long ANSWER_MAGIC = 0xfe_72_72_64_6d_61_6f_6bL;
  private static final long SEVEN_BITS = 0x7f7f_7f7f_7f7f_7f7fL;

  /** What a connection's first bytes are. */
  public enum Verdict {
    /** The application's. */
    OTHER,
    /** Too few to tell. */
    UNDECIDED,
    /** The start of a greeting. */
    BEGUN,
    /** A greeting that can be read, or refused. */
    COMPLETE
  }

  /** Looks at a connection's first bytes, and leaves them unread. */
  public static Verdict judge(ByteBuf first) {
    int length = first.readableBytes();
    for (int i = 0; i < Math.min(length, PREFIX.length); i++) {
      if (first.getByte(first.readerIndex() + i) != PREFIX[i]) {
        return Verdict.OTHER;
      }
    }
    if (length <= PREFIX.length) {
      return length < PREFIX.length ? Verdict.UNDECIDED : Verdict.BEGUN;
    }
    boolean otherVersion = first.getByte(first.readerIndex() + PREFIX.length) != CmId.WIRE_VERSION;
    return otherVersion || length >= BYTES ? Verdict.COMPLETE : Verdict.BEGUN;
  }

  /** Reads a greeting that is {@link Verdict#COMPLETE}, and throws if it is a bad one. */
  public static Greeting read(ByteBuf in) throws IOException {
    int version = in.skipBytes(PREFIX.length).readUnsignedByte();
    if (version != CmId.WIRE_VERSION) {
      throw new ProtocolException(
          "it has wire version %d, and this end has %d".formatted(version, CmId.WIRE_VERSION));
    }
    int flags = in.readUnsignedByte();
    long nonce = in.readLong();
    if (flags > 1) {
      throw new ProtocolException("it has unknown flags");
    }
    InetAddress address = InetAddress.getByAddress(ByteBufUtil.getBytes(in.readSlice(16)));
    return new Greeting(nonce, new InetSocketAddress(address, in.readUnsignedShort()), flags == 1);
  }

  public ByteBuf writeTo(ByteBuf out) {
    out.writeBytes(PREFIX).writeByte(CmId.WIRE_VERSION).writeBoolean(bypassProxy).writeLong(nonce);
    byte[] address = source.getAddress().getAddress();
    if (address.length == 4) {
      out.writeZero(10).writeShort(0xffff);
    }
    return out.writeBytes(address).writeShort(source.getPort());
  }

  /** Returns the server's answer, whose first byte occurs nowhere else in it. */
  public byte[] answer() {
    return ByteBuffer.allocate(16).putLong(ANSWER_MAGIC).putLong(nonce & SEVEN_BITS).array();
  }
}
