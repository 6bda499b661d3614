package io.reactorrdma.channel.internal.transport;

import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.netty.transport.AddressUtils;

/**
 * Changes a builder's host or port as Reactor Netty does, but keeps the scope of an address such as
 * {@code fe80::1%eth0}, which Reactor Netty drops.
 */
public final class HostAndPort {
  private HostAndPort() {}

  /**
   * Returns the address with another host.
   *
   * @throws IllegalArgumentException if the host's scope names no interface
   */
  public static Supplier<SocketAddress> withHost(
      @Nullable Supplier<? extends SocketAddress> address, String host) {
    if (!requireNonNull(host, "host").contains("%") || !NetUtil.isValidIpV6Address(host)) {
      return () -> AddressUtils.updateHost(address, host);
    }
    try {
      InetAddress ip = InetAddress.getByName(host); // A literal, so nothing is looked up.
      return () ->
          new InetSocketAddress(
              ip, ((InetSocketAddress) AddressUtils.updateHost(address, host)).getPort());
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(
          "The scope of %s is no interface with a link-local address. 'ip -6 address' lists those"
              .formatted(host),
          e);
    }
  }

  /** Returns the address with another port. */
  public static Supplier<SocketAddress> withPort(
      @Nullable Supplier<? extends SocketAddress> address, int port) {
    return () -> {
      SocketAddress old = address == null ? null : address.get();
      return old instanceof InetSocketAddress inet
              && inet.getAddress() instanceof Inet6Address ip
              && ip.getScopeId() != 0
          ? new InetSocketAddress(ip, port)
          : AddressUtils.updatePort(old == null ? null : () -> old, port);
    };
  }
}
