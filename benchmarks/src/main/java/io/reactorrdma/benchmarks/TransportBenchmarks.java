package io.reactorrdma.benchmarks;

import static io.reactorrdma.benchmarks.Comparison.NO_TARGET;

import io.netty.channel.uring.IoUring;
import io.reactorrdma.benchmarks.programs.AeronClient;
import io.reactorrdma.benchmarks.programs.AeronServer;
import io.reactorrdma.benchmarks.programs.ChannelClient;
import io.reactorrdma.benchmarks.programs.ChannelServer;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The benchmarks of small messages on the byte stream. */
final class TransportBenchmarks {
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private final Rig rig;
  private final String host;
  private final Contestant rdma;
  private final Contestant tcp;

  TransportBenchmarks(Rig rig) {
    this.rig = rig;
    this.host = rig.site.host();
    this.rdma = Contestant.of(rig, Transport.RDMA);
    this.tcp = Contestant.of(rig, Transport.EPOLL);
  }

  List<Comparison> roundTrip() throws IOException, InterruptedException {
    String work = "64-byte round trip";
    List<Comparison> rows = new ArrayList<>();
    Contender ours = rdma.contender("", rdma.echo(1).trial("1"));
    for (Transport transport : tcpTransports()) {
      Contestant other = Contestant.of(rig, transport);
      Contender peer = other.contender("", other.echo(1).trial("1"));
      rows.add(Comparison.lower(work, Metric.P50, ours, peer, 8));
      rows.add(Comparison.lower(work, Metric.P99, ours, peer, 3));
      rows.add(Comparison.lower(work, Metric.P999, ours, peer, NO_TARGET));
    }
    return rows;
  }

  Contender bareChannel() throws IOException, InterruptedException {
    Server server = rig.server(Rig.java(List.of(), ChannelServer.class, host), "Ready");
    Client client =
        rig.client(Rig.java(List.of(), ChannelClient.class, host, server.ready()), server);
    return rdma.contender("", client.trial("1"));
  }

  List<Comparison> channel() throws IOException, InterruptedException {
    String work = "64-byte round trip at the Netty channel";
    Contender ours = bareChannel();
    if (!rig.site.isLoopback()) {
      // Aeron IPC does not leave its host.
      return List.of(Comparison.under(work, Metric.P50, ours, NO_TARGET));
    }
    Server driver = rig.server(Rig.java(AeronServer.JVM_OPTIONS, AeronServer.class), "Ready");
    Client aeron =
        rig.client(Rig.java(AeronServer.JVM_OPTIONS, AeronClient.class, driver.ready()), driver);
    Contender peer = new Contender("Aeron IPC, busy-spinning", "shared memory", aeron.trial("1"));
    return List.of(Comparison.within(work, Metric.P50, ours, peer, 1.5));
  }

  List<Comparison> latency() throws IOException, InterruptedException {
    Client ourClient = rdma.echo(1);
    Client tcpClient = tcp.echo(1);
    List<Comparison> rows = new ArrayList<>();
    for (int rate : new int[] {10_000, 100_000}) {
      String pace = String.format(Locale.ROOT, " at %,d/s", rate);
      Contender ours = rdma.contender(pace, ourClient.trial(rate + "/s"));
      Contender peer = tcp.contender(pace, tcpClient.trial(rate + "/s"));
      for (Metric metric : List.of(Metric.P50, Metric.P99, Metric.P999)) {
        rows.add(
            Comparison.lower(
                "64-byte round trip" + pace,
                metric,
                ours,
                peer,
                metric == Metric.P99 ? 1 : NO_TARGET));
      }
    }
    return rows;
  }

  List<Comparison> connections() throws IOException, InterruptedException {
    Client many = rdma.echo(1000);
    Contender ten = rdma.contender(" with 10 connections", rdma.echo(10).trial("10"));
    Contender all = rdma.contender(" with 1,000 active", many.trial("1000"));
    Contender few = rdma.contender(" with 10 of 1,000 active", many.trial("10"));
    return List.of(
        Comparison.higher("1,000 connections, all active", Metric.RATE, all, ten, 0.7),
        Comparison.higher("10 active among 990 idle", Metric.RATE, few, ten, 0.9));
  }

  List<Comparison> idle() throws IOException, InterruptedException {
    String work = "1,000 idle connections";
    Contender ours = rdma.contender("", rdma.echo(1000).trial("0"));
    return List.of(
        Comparison.under(work, Metric.SERVER_LOAD, ours, 1),
        Comparison.under(work, Metric.CLIENT_LOAD, ours, 1));
  }

  List<Comparison> crowded() throws IOException, InterruptedException {
    int loops = 4 * CORES;
    String[] manyLoops = {
      "-Dreactor.rdma.ioWorkerCount=" + loops, "-Dreactor.netty.ioWorkerCount=" + loops
    };
    List<String> oneCore = List.of("taskset", "--cpu-list", Hogs.firstCore());
    List<List<Contender>> sides = new ArrayList<>();
    for (Contestant side : List.of(rdma, tcp)) {
      Client plain = side.echo(1);
      Client wide = side.withOptions(manyLoops).echo(loops);
      Client pinned = side.echo(1, c -> Stream.concat(oneCore.stream(), c.stream()).toList());
      sides.add(
          List.of(
              side.contender(" among busy threads", Hogs.beside(CORES, plain.trial("1"))),
              side.contender(" on " + loops + " loops", wide.trial("" + loops)),
              side.contender(" on one core", pinned.trial("1"))));
    }
    List<String> works =
        List.of(
            "Round trips beside a busy thread for each core",
            "Round trips on 4 loops for each core, at each end",
            "Round trips with both ends on one core");
    List<Comparison> rows = new ArrayList<>();
    for (int i = 0; i < works.size(); i++) {
      rows.add(
          Comparison.higher(
              works.get(i), Metric.RATE, sides.get(0).get(i), sides.get(1).get(i), 1));
    }
    return rows;
  }

  private static List<Transport> tcpTransports() {
    if (IoUring.isAvailable()) {
      return List.of(Transport.EPOLL, Transport.IO_URING);
    }
    System.out.println("io_uring is left out: " + IoUring.unavailabilityCause());
    return List.of(Transport.EPOLL);
  }
}
