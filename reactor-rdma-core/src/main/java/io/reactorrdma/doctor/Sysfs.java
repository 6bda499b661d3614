package io.reactorrdma.doctor;

import io.reactorrdma.doctor.Diagnosis.Gid;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What the kernel says of the addresses of RDMA devices. It reads files, so keep it off event
 * loops.
 */
final class Sysfs {
  private static final Path DEVICES = Path.of("/sys/class/infiniband");

  private Sysfs() {}

  static List<Gid> gids(String device, int port) {
    Path folder = DEVICES.resolve(device).resolve("ports/" + port);
    List<Gid> gids = new ArrayList<>();
    for (String index : names(folder.resolve("gids"))) {
      String gid = read(folder.resolve("gids/" + index));
      if (!gid.matches("(fe80)?[0:]*")) {
        gids.add(
            new Gid(
                Integer.parseInt(index),
                gid,
                read(folder.resolve("gid_attrs/types/" + index)),
                read(folder.resolve("gid_attrs/ndevs/" + index))));
      }
    }
    gids.sort(Comparator.comparingInt(Gid::index));
    return gids;
  }

  /** Returns the IP addresses by which a port is reached, IPv4 first and link-local left out. */
  static List<InetAddress> addresses(String device, int port) {
    Set<String> interfaces = new TreeSet<>();
    gids(device, port).forEach(gid -> interfaces.add(gid.netdev()));
    // IP over InfiniBand appears only here, and numbers its ports from 0.
    Path net = DEVICES.resolve(device).resolve("device/net");
    for (String name : names(net)) {
      if (read(net.resolve(name).resolve("dev_port")).equals(String.valueOf(port - 1))) {
        interfaces.add(name);
      }
    }
    return interfaces.stream()
        .flatMap(Sysfs::addressesOf)
        .filter(address -> !address.isLinkLocalAddress() && !address.isLoopbackAddress())
        .sorted(Comparator.comparing(address -> !(address instanceof Inet4Address)))
        .toList();
  }

  static Optional<String> deviceOf(InetAddress address) {
    return names(DEVICES).stream()
        .filter(
            device ->
                names(DEVICES.resolve(device).resolve("ports")).stream()
                    .anyMatch(port -> addresses(device, Integer.parseInt(port)).contains(address)))
        .findFirst();
  }

  private static Stream<InetAddress> addressesOf(String name) {
    try {
      NetworkInterface found = NetworkInterface.getByName(name);
      return found == null ? Stream.empty() : found.inetAddresses();
    } catch (SocketException gone) {
      return Stream.empty();
    }
  }

  private static List<String> names(Path folder) {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
    } catch (IOException absent) {
      return List.of();
    }
  }

  /**
   * Returns a file's text, or nothing: the kernel fails the read of an entry that is not in use.
   */
  static String read(Path file) {
    try {
      return Files.readString(file).strip();
    } catch (IOException unused) {
      return "";
    }
  }
}
