package io.reactorrdma.channel.internal.options;

import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.netty.transport.AddressUtils;

/** Reads {@code host:port}, and changes a builder's host or port. Nothing is looked up. */
public final class HostAndPort {
  /** The port of an address that was written without one. */
  public static final int NO_PORT = 0;

  private static final Pattern PARTS =
      Pattern.compile("(?:\\[([^\\]]+)]|([^:/?#\\[\\s]+))?(?::([0-9]{1,5})?)?");
  private static final Pattern NAME = Pattern.compile("[\\w.-]+");

  /** An address as it was written, less its brackets. A part that was left out is null. */
  public record Parts(@Nullable String host, @Nullable String port) {}

  private HostAndPort() {}

  /** Splits {@code [host][:[port]]} and judges neither part. Returns null for any other text. */
  public static @Nullable Parts split(String text) {
    Matcher parts = PARTS.matcher(text);
    return parts.matches()
        ? new Parts(parts.group(parts.group(1) == null ? 2 : 1), parts.group(3))
        : null;
  }

  /**
   * Reads {@code host:port} or {@code [IPv6]:port}. An IPv6 address keeps its scope.
   *
   * @throws IllegalArgumentException for any other text
   */
  public static InetSocketAddress parse(String text) {
    InetSocketAddress address = parseWithOptionalPort(text);
    if (address.getPort() == NO_PORT) {
      throw malformed(text);
    }
    return address;
  }

  /** Reads as {@link #parse} does, and also a host alone, which gets {@link #NO_PORT}. */
  public static InetSocketAddress parseWithOptionalPort(String text) {
    String address = text.strip();
    Parts parts = split(isIpV6(address) ? "[" + address + "]" : address);
    if (parts == null || parts.host == null) {
      throw malformed(text);
    }
    boolean isHost =
        isIpV6(parts.host) || (!address.startsWith("[") && NAME.matcher(parts.host).matches());
    int port = parts.port == null ? NO_PORT : Integer.parseInt(parts.port);
    boolean isPort = parts.port == null ? !address.endsWith(":") || isIpV6(address) : port >= 1;
    if (!isHost || !isPort || port > 65535) {
      throw malformed(text);
    }
    return InetSocketAddress.createUnresolved(parts.host, port);
  }

  /** Netty alone would take brackets, and any text as a scope. */
  private static boolean isIpV6(String host) {
    int scope = host.indexOf('%');
    return !host.startsWith("[")
        && NetUtil.isValidIpV6Address(host)
        && (scope < 0 || NAME.matcher(host.substring(scope + 1)).matches());
  }

  private static IllegalArgumentException malformed(String text) {
    return new IllegalArgumentException(
        "'%s' is not an address. Write host:port or [IPv6]:port, with a port from 1 to 65535"
            .formatted(text.replaceAll("\\p{Cc}", " ")));
  }

  /**
   * Returns the address with another host, as Reactor Netty does, but keeps the scope of an address
   * such as {@code fe80::1%eth0}, which Reactor Netty drops.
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

  /** Returns the address with another port, and the same scope. */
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
