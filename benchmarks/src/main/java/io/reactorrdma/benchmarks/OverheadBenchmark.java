package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.OneLoopPingPong;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** What {@code disni} and the channel add to each message, on verbs that cost next to nothing. */
final class OverheadBenchmark {
  private static final String FABRIC = "verbs in memory (overhead, not RDMA's latency)";

  private OverheadBenchmark() {}

  static List<Comparison> start(Rig rig) throws IOException, InterruptedException {
    String built = rig.site.root() + "/benchmarks/target/native";
    rig.run(List.of(rig.site.root() + "/benchmarks/src/main/c/build.sh", built));
    List<String> java = new ArrayList<>(List.of("env", "LD_PRELOAD=" + built + "/memory-verbs.so"));
    java.addAll(Rig.java(List.of(), OneLoopPingPong.class));
    Contender c = contender("A C loop", rig.client(List.of(built + "/ping-pong"), null));
    Client netty = rig.client(Rig.java(List.of(), OneLoopPingPong.class, "local"), null);
    return List.of(
        Comparison.exceeding(
            "64 bytes sent and received",
            Metric.TIME,
            contender("disni and a bare channel", rig.client(java, null)),
            c,
            300),
        Comparison.exceeding(
            "The same on Netty's LocalChannel, which only passes the buffer on",
            Metric.TIME,
            contender("Netty alone", netty),
            c,
            Comparison.NO_TARGET));
  }

  private static Contender contender(String name, Client program) {
    return new Contender(
        name,
        FABRIC,
        millis -> {
          Sample roundTrips = program.trial("1").run(millis);
          return roundTrips.with(Metric.TIME, 1e9 / Metric.RATE.of(roundTrips) / 2);
        });
  }
}
