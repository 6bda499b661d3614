package io.reactorrdma.verbs.disni.internal;

import io.netty.util.NetUtil;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.Collections;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives a link-local address its scope, the interface, without which Linux refuses it. Netty's
 * resolver and Reactor Netty's builders drop the scope that the user wrote, so it is found again
 * where only one interface with an RDMA device can be meant. For the control thread.
 */
final class LinkLocal {
  private LinkLocal() {}

  /** Returns a local address, with a scope if it needs one. */
  static InetSocketAddress toBind(DisniProvider provider, InetSocketAddress local)
      throws IOException {
    return lacksScope(local) ? onTheOnlyLink(provider, local.getAddress()::equals, local) : local;
  }

  /** Returns a peer's address, with a scope if it needs one. */
  static InetSocketAddress toDial(
      DisniProvider provider, InetSocketAddress remote, @Nullable InetSocketAddress source)
      throws IOException {
    if (!lacksScope(remote)) {
      return remote;
    }
    if (source != null && source.getAddress() instanceof Inet6Address ip && ip.getScopeId() != 0) {
      return scoped(remote, ip.getScopeId());
    }
    return onTheOnlyLink(provider, address -> true, remote);
  }

  private static boolean lacksScope(InetSocketAddress address) {
    return address.getAddress() instanceof Inet6Address ip
        && ip.isLinkLocalAddress()
        && ip.getScopeId() == 0;
  }

  /** Scopes an address to the one interface on which a device has a wanted link-local address. */
  private static InetSocketAddress onTheOnlyLink(
      DisniProvider provider, Predicate<InetAddress> wanted, InetSocketAddress address)
      throws IOException {
    TreeMap<String, Integer> links = new TreeMap<>();
    for (NetworkInterface link : Collections.list(NetworkInterface.getNetworkInterfaces())) {
      for (InetAddress ip : Collections.list(link.getInetAddresses())) {
        if (ip instanceof Inet6Address
            && ip.isLinkLocalAddress()
            && wanted.test(ip)
            && hasDevice(provider, ip)) {
          links.put(link.getName(), link.getIndex());
        }
      }
    }
    String ip = NetUtil.toAddressString(address.getAddress());
    if (links.isEmpty()) {
      throw new RdmaException(
          "No RDMA device serves the link-local address %s. Use an address on an interface that 'rdma link' lists"
              .formatted(ip));
    }
    if (links.size() > 1) {
      throw new RdmaException(
          "The link-local address %s could be on any of %s. Name one, as in %s%%%s. Reactor Netty's host() drops that name, so give its bindAddress() or remoteAddress() an InetSocketAddress"
              .formatted(ip, links.keySet(), ip, links.firstKey()));
    }
    return scoped(address, links.firstEntry().getValue());
  }

  private static boolean hasDevice(DisniProvider provider, InetAddress scoped) throws IOException {
    DisniId trial = provider.newId();
    try {
      trial.bind(new InetSocketAddress(scoped, 0));
      return true;
    } catch (IOException none) {
      return false;
    } finally {
      trial.close();
    }
  }

  private static InetSocketAddress scoped(InetSocketAddress address, int scope) throws IOException {
    return new InetSocketAddress(
        Inet6Address.getByAddress(null, address.getAddress().getAddress(), scope),
        address.getPort());
  }
}
