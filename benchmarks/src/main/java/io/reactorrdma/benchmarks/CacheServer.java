package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * A running cache, ours or Valkey. It has a password because it may be on a network. Asked for
 * RDMA, it has no TCP port, so that nothing can reach it the wrong way.
 */
record CacheServer(
    String name, Server server, String host, String port, String password, boolean rdma) {
  static CacheServer ours(Rig rig, boolean rdma, String... options)
      throws IOException, InterruptedException {
    String host = rig.site.host();
    String password = UUID.randomUUID().toString();
    List<String> command =
        new ArrayList<>(List.of("bin/reactor-rdma", "serve", "--bind", host, "--port", "0"));
    command.addAll(List.of("--requirepass", password));
    if (rdma) {
      command.add("--no-tcp");
    }
    command.addAll(List.of(options));
    Server server = rig.server(command, "Ready on");
    return new CacheServer("serve", server, host, server.port(), password, rdma);
  }

  static CacheServer valkey(Rig rig, boolean rdma, String... options)
      throws IOException, InterruptedException {
    String host = rig.site.host();
    String port = Rig.freePort();
    String password = UUID.randomUUID().toString();
    List<String> command = new ArrayList<>(List.of("valkey-server", "--bind", host));
    command.addAll(List.of("--save", "", "--appendonly", "no", "--requirepass", password));
    // Its I/O threads spin, so they pay only where there are cores to spare.
    int cores = Runtime.getRuntime().availableProcessors();
    command.addAll(List.of("--io-threads", "" + (rdma || cores < 8 ? 1 : Math.min(8, cores / 2))));
    command.addAll(
        rdma
            ? List.of("--port", "0", "--rdma-bind", host, "--rdma-port", port)
            : List.of("--port", port));
    command.addAll(List.of(options));
    Server server = rig.server(command, "Ready to accept connections");
    return new CacheServer("valkey-server", server, host, port, password, rdma);
  }
}
