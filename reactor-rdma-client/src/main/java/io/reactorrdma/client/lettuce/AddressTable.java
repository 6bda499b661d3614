package io.reactorrdma.client.lettuce;

import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Maps announced addresses to RDMA ones by a table, with no lookup of names. Immutable. */
final class AddressTable implements UnaryOperator<InetSocketAddress> {
  private static final int ANY_PORT = 0;
  private static final Pattern ADDRESS =
      Pattern.compile("(\\[[^\\]]+]|[\\w.-]+)(?::([1-9][0-9]{0,4}))?");

  private record Place(String host, int port) {
    /** Spells the host in one way, since an IPv6 address has many. */
    static Place of(String host, int port) {
      byte[] ip = NetUtil.createByteArrayFromIpAddressString(host);
      return new Place(
          ip == null ? host.toLowerCase(Locale.ROOT) : NetUtil.bytesToIpAddress(ip), port);
    }
  }

  private final Map<Place, Place> table = new HashMap<>();

  AddressTable(Map<String, String> entries) {
    entries.forEach(
        (announced, rdma) -> {
          Place from = parse(announced);
          Place to = parse(rdma);
          if ((from.port == ANY_PORT) != (to.port == ANY_PORT)) {
            throw new IllegalArgumentException(
                "Cannot map %s to %s: give a port on both sides, or on neither"
                    .formatted(announced, rdma));
          } else if (table.put(from, to) != null) {
            throw new IllegalArgumentException(announced + " is mapped twice: remove one entry");
          }
        });
  }

  private static Place parse(String text) {
    if (NetUtil.isValidIpV6Address(text)) {
      return Place.of(text, ANY_PORT);
    }
    Matcher address = ADDRESS.matcher(text);
    if (address.matches()) {
      String host = address.group(1);
      int port = address.group(2) == null ? ANY_PORT : Integer.parseInt(address.group(2));
      if (port <= 65535 && (!host.startsWith("[") || NetUtil.isValidIpV6Address(host))) {
        return Place.of(host, port);
      }
    }
    throw new IllegalArgumentException(
        "'%s' is not an address: write it like 10.0.0.1, node-1:6379 or [2001:db8::1]:6379"
            .formatted(text));
  }

  @Override
  public InetSocketAddress apply(InetSocketAddress announced) {
    Place from = Place.of(announced.getHostString(), announced.getPort());
    Place to = table.getOrDefault(from, table.get(new Place(from.host, ANY_PORT)));
    return to == null
        ? announced
        : InetSocketAddress.createUnresolved(to.host, to.port == ANY_PORT ? from.port : to.port);
  }
}
