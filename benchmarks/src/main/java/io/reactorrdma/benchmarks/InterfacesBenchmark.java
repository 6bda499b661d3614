package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.InterfacesClient;
import io.reactorrdma.benchmarks.programs.InterfacesServer;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Each further library that runs on the channel, with its defaults, beside itself on TCP. */
final class InterfacesBenchmark {
  /** A heap that grows in the middle of a round makes its calls up to four times slower. */
  private static final List<String> FIXED_HEAP = List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch");

  private InterfacesBenchmark() {}

  /** The plan's warm-up is the longest that a row may have. */
  static Lineup measure(Site site, Plan plan) throws IOException, InterruptedException {
    try (Rig rig = new Rig(site)) {
      return new Lineup(measureRows(rig, plan));
    }
  }

  private static List<Comparison> measureRows(Rig rig, Plan plan)
      throws IOException, InterruptedException {
    Contestant ours = new Contestant(rig, "On reactor-rdma", Transport.RDMA, FIXED_HEAP);
    Contestant tcp = new Contestant(rig, "On epoll", Transport.EPOLL, FIXED_HEAP);
    Client ourClient = ours.pair(InterfacesServer.class, InterfacesClient.class);
    Client tcpClient = tcp.pair(InterfacesServer.class, InterfacesClient.class);
    List<Comparison> rows = new ArrayList<>();
    for (String way :
        List.of(
            "WebFlux",
            "WebSocket",
            "RSocket",
            "Lettuce",
            "RedisTemplate",
            "Pub/sub",
            "Endpoints")) {
      for (int size : new int[] {300, 200_000}) {
        String variant = way + " " + size;
        String work = way + ", " + size + " bytes each way";
        Contender mine = ours.contender(" (" + work + ")", ourClient.trial(variant));
        Contender peer = tcp.contender(" (" + work + ")", tcpClient.trial(variant));
        WarmUp.inTurn(
            List.of(
                new WarmUp(mine, ourClient::compilersNs), new WarmUp(peer, tcpClient::compilersNs)),
            plan.warmUpMs());
        Lineup.run(List.of(mine, peer), new Plan(plan.rounds(), 0, plan.measureMs()));
        rows.add(Comparison.higher(work, Metric.RATE, mine, peer, 2));
      }
    }
    return rows;
  }
}
