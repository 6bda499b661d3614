package io.reactorrdma.verbs.shm.internal.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CmId;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A message of connection set-up, on the connection's socket. Big-endian.
 *
 * <pre>
 * kind u8 | length of the rest u16 | version u8 | process u64 | queue u32
 *   | source | target | private data, padded as InfiniBand pads it
 * an address: length u8 (4 or 16) | bytes | port u16
 * </pre>
 *
 * The first three fields are the same in every {@linkplain CmId#WIRE_VERSION version}.
 *
 * @param process names the sender's folder
 * @param queue names the sender's queue in that folder
 */
@SuppressWarnings("ArrayRecordComponent") // Messages are never compared.
public record Handshake(
    Kind kind,
    long process,
    int queue,
    InetSocketAddress source,
    InetSocketAddress target,
    byte[] privateData) {

  private static final int HEADER_SIZE = 3;

  /** The kinds, numbered from 1 since a lone 0 is a wake-up. */
  public enum Kind {
    REQUEST(1, CmId.MAX_CONNECT_DATA),
    ACCEPT(2, CmId.MAX_ACCEPT_DATA),
    REJECT(3, CmId.MAX_REJECT_DATA),
    READY(4, 0);

    private final int code;
    private final int dataSize;

    Kind(int code, int dataSize) {
      this.code = code;
      this.dataSize = dataSize;
    }
  }

  /**
   * Returns a whole message, or null, having read nothing, if more bytes are needed. Any message of
   * another version reads as a rejection that names both versions.
   */
  static @Nullable Handshake decode(ByteBuf in) throws IOException {
    if (in.readableBytes() < HEADER_SIZE
        || in.readableBytes() < HEADER_SIZE + in.getUnsignedShort(in.readerIndex() + 1)) {
      return null;
    }
    int code = in.readByte();
    ByteBuf body = in.readSlice(in.readUnsignedShort());
    int version = body.readUnsignedByte();
    if (version != CmId.WIRE_VERSION) {
      return rejectionOf(version);
    }
    for (Kind kind : Kind.values()) {
      if (kind.code == code) {
        long process = body.readLong();
        int queue = body.readInt();
        InetSocketAddress source = readAddress(body);
        InetSocketAddress target = readAddress(body);
        byte[] data = new byte[kind.dataSize];
        body.readBytes(data);
        return new Handshake(kind, process, queue, source, target, data);
      }
    }
    throw new RdmaException("Unknown shm message " + code);
  }

  private static Handshake rejectionOf(int version) {
    String reason =
        "it has wire version %d, and this process has %d. Run the same release at both ends, or use TCP"
            .formatted(version, CmId.WIRE_VERSION);
    InetSocketAddress unknown = new InetSocketAddress(0);
    return new Handshake(Kind.REJECT, 0, 0, unknown, unknown, reason.getBytes(UTF_8));
  }

  ByteBuf encode() {
    ByteBuf out = Unpooled.buffer().writeByte(kind.code).writeShort(0).writeByte(CmId.WIRE_VERSION);
    out.writeLong(process).writeInt(queue);
    for (InetSocketAddress address : List.of(source, target)) {
      byte[] ip = address.getAddress().getAddress();
      out.writeByte(ip.length).writeBytes(ip).writeShort(address.getPort());
    }
    out.writeBytes(privateData).writeZero(kind.dataSize - privateData.length);
    return out.setShort(1, out.readableBytes() - HEADER_SIZE);
  }

  private static InetSocketAddress readAddress(ByteBuf in) throws IOException {
    byte[] ip = new byte[in.readUnsignedByte()];
    in.readBytes(ip);
    return new InetSocketAddress(InetAddress.getByAddress(ip), in.readUnsignedShort());
  }
}
