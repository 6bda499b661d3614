package io.reactorrdma.channel.internal.frames;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.reactorrdma.channel.internal.Ticket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * Where a client may dial its server for one leg. Big-endian.
 *
 * <pre>
 * 0       16      32
 * | token | proof | and for each place: kind u8, the address's length u8, the address, port u16 |
 * </pre>
 *
 * @param token what the client shows
 * @param proof what the server shows in return
 */
public record Offer(Ticket token, Ticket proof, List<Place> places) {
  /** Sixteen cards' addresses, and shared memory. */
  public static final int MOST_PLACES = 17;

  /** The kinds of place, in the order in which a client tries them. */
  public enum Kind {
    /** The card whose address the TCP connection has reached. */
    DIALLED_CARD,
    SHARED_MEMORY,
    CARD
  }

  /** One listener of the server's. */
  public record Place(Kind kind, InetSocketAddress address) {}

  private static final List<Kind> KINDS = List.of(Kind.values());

  void writeTo(ByteBuf out) {
    out.writeLong(token.high()).writeLong(token.low());
    out.writeLong(proof.high()).writeLong(proof.low());
    for (Place place : places) {
      byte[] address = place.address().getAddress().getAddress();
      out.writeByte(KINDS.indexOf(place.kind())).writeByte(address.length).writeBytes(address);
      out.writeShort(place.address().getPort());
    }
  }

  static Offer read(ByteBuf in) throws IOException {
    require(in.readableBytes() > 32);
    Ticket token = new Ticket(in.readLong(), in.readLong());
    Ticket proof = new Ticket(in.readLong(), in.readLong());
    List<Place> places = new ArrayList<>();
    while (in.isReadable()) {
      require(in.isReadable(2) && places.size() < MOST_PLACES);
      int kind = in.readUnsignedByte();
      int length = in.readUnsignedByte();
      require(kind < KINDS.size() && (length == 4 || length == 16) && in.isReadable(length + 2));
      InetAddress address = InetAddress.getByAddress(ByteBufUtil.getBytes(in.readSlice(length)));
      places.add(
          new Place(KINDS.get(kind), new InetSocketAddress(address, in.readUnsignedShort())));
    }
    return new Offer(token, proof, places);
  }

  private static void require(boolean holds) throws ProtocolException {
    if (!holds) {
      throw new ProtocolException("a malformed offer");
    }
  }
}
