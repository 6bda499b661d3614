package io.reactorrdma.benchmarks;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.reactorrdma.benchmarks.programs.PerfClients;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** {@code perf} beside perftest, on an RDMA device. */
final class BandwidthBenchmarks {
  private static final int SIZE = 64 * 1024;
  private static final int DEPTH = 16;
  private static final int LEAST_COUNT = 200;

  private final Rig rig;
  private final String host;

  BandwidthBenchmarks(Rig rig) {
    this.rig = rig;
    this.host = rig.site.host();
  }

  List<Comparison> perftest() throws IOException, InterruptedException {
    Server server =
        rig.server(
            List.of("bin/reactor-rdma", "perf", "server", "--bind", host, "--port", "0"),
            "Ready on");
    Client perf = rig.client(Rig.java(List.of(), PerfClients.class), server);
    String fabric = rig.site.rdmaFabric();
    List<Comparison> rows = new ArrayList<>();
    for (String op : List.of("write", "read")) {
      String options =
          "-h %s -p %s --op %s --size %d --depth %d"
              .formatted(host, server.port(), op, SIZE, DEPTH);
      // Verifying takes time, so it has a run of its own.
      perf.ask(options + " --verify --count 32", 0, BandwidthBenchmarks::parsePerf);
      Counted.Tool ours =
          count -> perf.ask(options + " --count " + count, 0, BandwidthBenchmarks::parsePerf);

      rows.add(
          Comparison.higher(
              "`perf`, 64 KiB " + op,
              Metric.BANDWIDTH,
              new Contender("perf --op " + op, fabric, new Counted(LEAST_COUNT, ours)),
              new Perftest(rig, "ib_" + op + "_bw", SIZE).atDepth(DEPTH),
              0.9));
    }
    return rows;
  }

  private static Sample parsePerf(String result) {
    JsonObject json = JsonParser.parseString(result).getAsJsonObject();
    if (!json.get("ok").getAsBoolean() || !json.get("provider").getAsString().equals("disni")) {
      throw new IllegalStateException("perf did not succeed on an RDMA device: " + result);
    }
    Sample sample =
        new Sample(
            json.get("completed").getAsLong(), (long) (json.get("seconds").getAsDouble() * 1e9));
    JsonObject latency = json.getAsJsonObject("latencyMicros").getAsJsonObject("completion");
    for (String percentile : List.of("50", "99", "99.9")) {
      sample.withLatency(
          Double.parseDouble(percentile), latency.get("p" + percentile).getAsDouble());
    }
    return sample.withBytesPerOperation(SIZE);
  }
}
