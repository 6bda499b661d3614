package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.BlockingGetClient;
import io.reactorrdma.benchmarks.programs.CacheClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;

/** The benchmarks of {@code serve} and the RESP client. */
final class CacheBenchmarks {
  /** SET comes first, so that GET finds its key. */
  private static final List<String> COMMANDS = List.of("SET", "GET");

  private final Rig rig;

  CacheBenchmarks(Rig rig) {
    this.rig = rig;
  }

  List<Comparison> client() throws IOException, InterruptedException {
    Client ours = connect("ours", CacheServer.ours(rig, true));
    Client lettuce = connect("lettuce", CacheServer.valkey(rig, false));
    List<Comparison> rows = new ArrayList<>();
    for (int depth : new int[] {1, 64}) {
      for (String command : COMMANDS) {
        String work = command + " at depth " + depth;
        String variant = command + " " + depth;
        rows.add(
            Comparison.higher(
                "64-byte " + work,
                Metric.RATE,
                new Contender(
                    "RespClient and serve, " + work, rig.site.rdmaFabric(), ours.trial(variant)),
                new Contender(
                    "Lettuce and valkey-server, " + work,
                    rig.site.tcpFabric(),
                    lettuce.trial(variant)),
                3));
      }
    }
    return rows;
  }

  /** A Unix socket does not leave its host, so between hosts there is nothing to compare with. */
  List<Comparison> blockingGet() throws IOException, InterruptedException {
    String work = "64-byte GET from a blocking caller";
    CacheServer serve = CacheServer.ours(rig, true);
    Contender ours =
        new Contender(
            "RespClient and serve", rig.site.rdmaFabric(), getting("ours", serve.host(), serve));
    if (!rig.site.isLoopback()) {
      return List.of(Comparison.under(work, Metric.P50, ours, Comparison.NO_TARGET));
    }
    String socket = System.getProperty("java.io.tmpdir") + "/valkey-" + UUID.randomUUID();
    CacheServer valkey = CacheServer.valkey(rig, false, "--port", "0", "--unixsocket", socket);
    List<Comparison> rows = new ArrayList<>();
    for (String library : List.of("Jedis", "Lettuce")) {
      Contender.Trial trial = getting(library.toLowerCase(Locale.ROOT), socket, valkey);
      rows.add(
          Comparison.higher(
              work,
              Metric.RATE,
              ours,
              new Contender(library + " and valkey-server", "Unix socket", trial),
              3));
    }
    Files.delete(Path.of(socket));
    return rows;
  }

  private Contender.Trial getting(String library, String place, CacheServer cache)
      throws IOException, InterruptedException {
    return rig.client(
            Rig.java(
                List.of(), BlockingGetClient.class, library, place, cache.port(), cache.password()),
            cache.server())
        .trial("GET");
  }

  List<Comparison> valkeyBenchmark(boolean rdma) throws IOException, InterruptedException {
    Path tools = ValkeyBenchmark.folder(rig);
    ValkeyBenchmark ours = new ValkeyBenchmark(rig, tools, CacheServer.ours(rig, rdma));
    ValkeyBenchmark valkey = new ValkeyBenchmark(rig, tools, CacheServer.valkey(rig, rdma));
    String line = "valkey-benchmark " + (rdma ? "--rdma " : "") + ours.load;
    List<Comparison> rows = new ArrayList<>();
    for (String command : COMMANDS) {
      rows.add(
          Comparison.higher(
              "`" + line + "`, " + command,
              Metric.RATE,
              loaded(ours, command),
              loaded(valkey, command),
              rdma ? 0.8 : 1.1));
    }
    return rows;
  }

  private Client connect(String library, CacheServer cache)
      throws IOException, InterruptedException {
    return rig.client(
        Rig.java(
            List.of(), CacheClient.class, library, cache.host(), cache.port(), cache.password()),
        cache.server());
  }

  private Contender loaded(ValkeyBenchmark tool, String command) throws IOException {
    return new Contender(
        tool.cache.name() + ", " + command,
        tool.cache.rdma() ? rig.site.rdmaFabric() : rig.site.tcpFabric(),
        tool.trial(command.toLowerCase(Locale.ROOT)));
  }
}
