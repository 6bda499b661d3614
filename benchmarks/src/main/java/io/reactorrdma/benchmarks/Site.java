package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Where benchmarks run.
 *
 * @param root the checkout
 * @param host the servers' address
 * @param via the command that runs a shell line on the servers' host, or empty for this host
 */
record Site(Path root, String host, String via) {
  private static final Path DEVICES = Path.of("/sys/class/infiniband");

  boolean isLoopback() throws IOException {
    return InetAddress.getByName(host).isLoopbackAddress();
  }

  /** Returns the label for what our transport runs on. */
  String rdmaFabric() throws IOException {
    if (isLoopback()) {
      return "shared memory";
    }
    List<Path> devices = List.of();
    if (Files.isDirectory(DEVICES)) {
      try (Stream<Path> all = Files.list(DEVICES)) {
        devices = all.sorted().toList();
      }
    }
    if (devices.isEmpty()) {
      throw new IOException(
          "This host has no RDMA device to reach " + host + " with; see bin/reactor-rdma doctor");
    }
    // Only software devices have a parent interface. With one present, claim no hardware.
    return devices.stream().anyMatch(device -> Files.exists(device.resolve("parent")))
        ? "Soft-RoCE (emulated)"
        : "RDMA ("
            + String.join(", ", devices.stream().map(d -> d.toFile().getName()).toList())
            + ")";
  }

  String tcpFabric() {
    return via.isEmpty() ? "TCP loopback" : "TCP";
  }

  /** Describes the machine of the harness and the clients. */
  String machine() throws IOException {
    String processor =
        Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.substring(line.indexOf(':') + 1).strip())
            .findFirst()
            .orElse(System.getProperty("os.arch"));
    return "%d x %s, Linux %s, Java %s"
        .formatted(
            Runtime.getRuntime().availableProcessors(),
            processor,
            System.getProperty("os.version"),
            System.getProperty("java.version"));
  }
}
