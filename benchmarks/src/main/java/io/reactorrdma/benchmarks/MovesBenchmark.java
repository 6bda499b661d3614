package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.ConnectClient;
import io.reactorrdma.benchmarks.programs.EchoServer;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** What mode AUTO costs: after a move beside mode RDMA, and in connecting beside TCP. */
final class MovesBenchmark {
  private static final List<Integer> SIZES = List.of(4 << 10, 64 << 10, 1 << 20);
  private static final int CONNECTIONS = 3000;

  private MovesBenchmark() {}

  static List<Comparison> moved(Rig rig) throws IOException, InterruptedException {
    Contestant moved = Contestant.of(rig, Transport.MOVED);
    Contestant direct = Contestant.of(rig, Transport.RDMA);
    List<Comparison> rows = new ArrayList<>();
    rows.add(
        Comparison.within(
            "64-byte round trip after a move",
            Metric.P50,
            moved.contender("", moved.echo(1).trial("1")),
            direct.contender("", direct.echo(1).trial("1")),
            1.05));
    List<Contender> ours = moved.streams("", SIZES);
    List<Contender> peers = direct.streams("", SIZES);
    for (int i = 0; i < SIZES.size(); i++) {
      String work = "Streaming " + Chart.size(SIZES.get(i)) + " messages after a move";
      rows.add(Comparison.higher(work, Metric.BANDWIDTH, ours.get(i), peers.get(i), 0.95));
    }
    return rows;
  }

  static List<Comparison> connect(Rig rig) throws IOException, InterruptedException {
    Contender tcp = connecting(rig, Transport.EPOLL);
    String work = "New connections in mode AUTO";
    return List.of(
        Comparison.higher(work, Metric.RATE, connecting(rig, Transport.AUTO), tcp, 0.9),
        Comparison.higher(
            work + ", to a known peer", Metric.RATE, connecting(rig, Transport.VOUCHED), tcp, 0.9));
  }

  private static Contender connecting(Rig rig, Transport transport)
      throws IOException, InterruptedException {
    Contestant side = Contestant.of(rig, transport);
    Client client = side.pair(EchoServer.class, ConnectClient.class);
    return side.contender(
        "",
        millis -> {
          long endNs = System.nanoTime() + millis * 1_000_000;
          Sample opened;
          do { // A warm-up takes many batches, and a round takes one.
            opened = client.ask("0 " + CONNECTIONS, 60_000, Client::parseRound);
            client.ask("0 close", 60_000, Client::parseRound);
          } while (System.nanoTime() - endNs < 0);
          return opened;
        });
  }
}
