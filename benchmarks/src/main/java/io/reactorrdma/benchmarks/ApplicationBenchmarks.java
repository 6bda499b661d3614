package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.BatchClient;
import io.reactorrdma.benchmarks.programs.BatchServer;
import io.reactorrdma.benchmarks.programs.GrpcClient;
import io.reactorrdma.benchmarks.programs.GrpcServer;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Whole libraries on our transport, called from an application's thread, beside the same on
 * sockets.
 */
final class ApplicationBenchmarks {
  private static final int MIB = 1 << 20;

  /** One library's server and client, on one transport. */
  private record Pair(Contestant side, Client client) {}

  private final Rig rig;

  ApplicationBenchmarks(Rig rig) {
    this.rig = rig;
  }

  List<Comparison> grpc() throws IOException, InterruptedException {
    List<Pair> pairs = start("gRPC", GrpcServer.class, GrpcClient.class);
    return rows(pairs, "gRPC streaming, 1 MiB messages", MIB + " stream");
  }

  List<Comparison> flight() throws IOException, InterruptedException {
    String folder = "-D" + Transport.UNIX_PREFIX + "=" + System.getProperty("java.io.tmpdir") + "/";
    List<Pair> pairs =
        start(
            "Flight",
            BatchServer.class,
            BatchClient.class,
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            folder);
    return rows(pairs, "Flight DoGet, 1 MiB batches", "all");
  }

  /** Ours comes first. A Unix socket does not leave its host. */
  private List<Pair> start(String library, Class<?> server, Class<?> client, String... options)
      throws IOException, InterruptedException {
    List<Pair> pairs = new ArrayList<>();
    for (Transport transport : List.of(Transport.RDMA, Transport.EPOLL, Transport.UNIX)) {
      if (transport != Transport.UNIX || rig.site.isLoopback()) {
        Contestant side =
            new Contestant(
                rig,
                library + (transport == Transport.RDMA ? " on reactor-rdma" : " on epoll"),
                transport,
                List.of(options));
        pairs.add(new Pair(side, side.pair(server, client)));
      }
    }
    return pairs;
  }

  private static List<Comparison> rows(List<Pair> pairs, String work, String variant)
      throws IOException {
    List<Contender> all = new ArrayList<>();
    for (Pair pair : pairs) {
      Contender.Trial trial = pair.client.trial(variant);
      all.add(
          pair.side.contender(
              " (" + work + ")", millis -> trial.run(millis).withBytesPerOperation(MIB)));
    }
    return all.stream()
        .skip(1)
        .map(peer -> Comparison.higher(work, Metric.BANDWIDTH, all.get(0), peer, 1.5))
        .toList();
  }
}
