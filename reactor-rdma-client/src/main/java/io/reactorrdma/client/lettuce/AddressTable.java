package io.reactorrdma.client.lettuce;

import static io.reactorrdma.channel.internal.options.HostAndPort.NO_PORT;

import io.netty.util.NetUtil;
import io.reactorrdma.channel.internal.options.HostAndPort;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Maps announced addresses to RDMA ones by a table, with no lookup of names. Immutable. */
final class AddressTable implements UnaryOperator<InetSocketAddress> {
  private final Map<InetSocketAddress, InetSocketAddress> table = new HashMap<>();

  AddressTable(Map<String, String> entries) {
    entries.forEach(
        (announced, rdma) -> {
          InetSocketAddress from = HostAndPort.parseWithOptionalPort(announced);
          InetSocketAddress to = HostAndPort.parseWithOptionalPort(rdma);
          if ((from.getPort() == NO_PORT) != (to.getPort() == NO_PORT)) {
            throw new IllegalArgumentException(
                "Cannot map %s to %s: give a port on both sides, or on neither"
                    .formatted(announced, rdma));
          } else if (table.put(key(from, from.getPort()), to) != null) {
            throw new IllegalArgumentException(announced + " is mapped twice: remove one entry");
          }
        });
  }

  /** Spells an IP address in one way. Unresolved addresses compare their names in any case. */
  private static InetSocketAddress key(InetSocketAddress address, int port) {
    String host = address.getHostString();
    byte[] ip = NetUtil.createByteArrayFromIpAddressString(host);
    return InetSocketAddress.createUnresolved(
        ip == null ? host : NetUtil.bytesToIpAddress(ip), port);
  }

  @Override
  public InetSocketAddress apply(InetSocketAddress announced) {
    int port = announced.getPort();
    InetSocketAddress to =
        table.getOrDefault(key(announced, port), table.get(key(announced, NO_PORT)));
    if (to == null) {
      return announced;
    }
    return to.getPort() == NO_PORT
        ? InetSocketAddress.createUnresolved(to.getHostString(), port)
        : to;
  }
}
