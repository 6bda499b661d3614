package io.reactorrdma.verbs.disni.internal;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Converts to and from the bytes of Linux's {@code sockaddr_in} and {@code sockaddr_in6}. */
final class SocketAddresses {
  static final int SIZE = 28;

  private static final short AF_INET = 2;
  private static final short AF_INET6 = 10;
  private static final int PORT = 2;
  private static final int IPV4 = 4;
  private static final int IPV6 = 8;
  private static final int SCOPE = 24;

  private SocketAddresses() {}

  /** Returns the wildcard address of one family. */
  static InetSocketAddress wildcard(boolean ipv6, int port) throws UnknownHostException {
    return new InetSocketAddress(InetAddress.getByAddress(new byte[ipv6 ? 16 : 4]), port);
  }

  /** As on TCP, either wildcard will do as the source for a peer of either family. */
  static InetSocketAddress sourceFor(InetSocketAddress source, InetSocketAddress remote)
      throws UnknownHostException {
    return source.getAddress().isAnyLocalAddress()
        ? wildcard(remote.getAddress() instanceof Inet6Address, source.getPort())
        : source;
  }

  static byte[] encode(InetSocketAddress address) {
    ByteBuffer out = ByteBuffer.allocate(SIZE).putShort(PORT, (short) address.getPort());
    out.order(ByteOrder.nativeOrder());
    if (address.getAddress() instanceof Inet6Address ip) {
      out.putShort(0, AF_INET6).put(IPV6, ip.getAddress()).putInt(SCOPE, ip.getScopeId());
    } else {
      out.putShort(0, AF_INET).put(IPV4, address.getAddress().getAddress());
    }
    return out.array();
  }

  static InetSocketAddress decode(byte[] bytes) throws UnknownHostException {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    int port = in.getChar(PORT);
    in.order(ByteOrder.nativeOrder());
    if (in.getShort(0) != AF_INET6) {
      byte[] ip = Arrays.copyOfRange(bytes, IPV4, IPV4 + 4);
      return new InetSocketAddress(InetAddress.getByAddress(ip), port);
    }
    byte[] ip = Arrays.copyOfRange(bytes, IPV6, IPV6 + 16);
    int scope = in.getInt(SCOPE);
    return new InetSocketAddress(
        scope == 0 ? InetAddress.getByAddress(ip) : Inet6Address.getByAddress(null, ip, scope),
        port);
  }
}
