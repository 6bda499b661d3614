package io.reactorrdma.benchmarks;

import static io.reactorrdma.benchmarks.Comparison.NO_TARGET;

import io.netty.channel.uring.IoUring;
import io.reactorrdma.benchmarks.programs.AeronClient;
import io.reactorrdma.benchmarks.programs.AeronServer;
import io.reactorrdma.benchmarks.programs.Cargo;
import io.reactorrdma.benchmarks.programs.ChannelClient;
import io.reactorrdma.benchmarks.programs.ChannelServer;
import io.reactorrdma.benchmarks.programs.EchoClient;
import io.reactorrdma.benchmarks.programs.EchoServer;
import io.reactorrdma.benchmarks.programs.StreamClient;
import io.reactorrdma.benchmarks.programs.StreamServer;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The benchmarks of the byte stream. */
final class TransportBenchmarks {
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private final Rig rig;
  private final String host;

  TransportBenchmarks(Rig rig) {
    this.rig = rig;
    this.host = rig.site.host();
  }

  List<Comparison> roundTrip() throws IOException, InterruptedException {
    String work = "64-byte round trip";
    List<Comparison> rows = new ArrayList<>();
    Contender ours = contender(Transport.RDMA, "", echo(Transport.RDMA, 1).trial("1"));
    for (Transport tcp : tcpTransports()) {
      Contender peer = contender(tcp, "", echo(tcp, 1).trial("1"));
      rows.add(Comparison.lower(work, Metric.P50, ours, peer, 8));
      rows.add(Comparison.lower(work, Metric.P99, ours, peer, 3));
      rows.add(Comparison.lower(work, Metric.P999, ours, peer, NO_TARGET));
    }
    return rows;
  }

  List<Comparison> channel() throws IOException, InterruptedException {
    String work = "64-byte round trip at the Netty channel";
    Server server = rig.server(Rig.java(List.of(), ChannelServer.class, host), "Ready");
    Client client =
        rig.client(Rig.java(List.of(), ChannelClient.class, host, server.ready()), server);
    Contender ours = contender(Transport.RDMA, "", client.trial("1"));
    if (!rig.site.isLoopback()) {
      // Aeron IPC does not leave its host.
      return List.of(Comparison.under(work, Metric.P50, ours, NO_TARGET));
    }
    Server driver = rig.server(Rig.java(AeronServer.JVM_OPTIONS, AeronServer.class), "Ready");
    Client aeron =
        rig.client(Rig.java(AeronServer.JVM_OPTIONS, AeronClient.class, driver.ready()), driver);
    Contender peer = new Contender("Aeron IPC, busy-spinning", "shared memory", aeron.trial("1"));
    return List.of(Comparison.within(work, Metric.P50, ours, peer, 3));
  }

  List<Comparison> latency() throws IOException, InterruptedException {
    Client rdma = echo(Transport.RDMA, 1);
    Client tcp = echo(Transport.EPOLL, 1);
    List<Comparison> rows = new ArrayList<>();
    for (int rate : new int[] {10_000, 100_000}) {
      String pace = String.format(Locale.ROOT, " at %,d/s", rate);
      Contender ours = contender(Transport.RDMA, pace, rdma.trial(rate + "/s"));
      Contender peer = contender(Transport.EPOLL, pace, tcp.trial(rate + "/s"));
      for (Metric metric : List.of(Metric.P50, Metric.P99, Metric.P999)) {
        rows.add(Comparison.lower("64-byte round trip" + pace, metric, ours, peer, NO_TARGET));
      }
    }
    return rows;
  }

  List<Comparison> streaming() throws IOException, InterruptedException {
    Contender ours = stream(Transport.RDMA, "", List.of());
    Contender peer = stream(Transport.EPOLL, "", List.of());
    return List.of(Comparison.higher("Streaming 64 KiB messages", Metric.BANDWIDTH, ours, peer, 2));
  }

  List<Comparison> windowStall() throws IOException, InterruptedException {
    Contender sliding = stream(Transport.RDMA, " with the sliding window", List.of());
    Contender fixed =
        stream(
            Transport.RDMA,
            " with Valkey's window",
            List.of("-D" + Transport.FIXED_WINDOW + "=true"));
    return List.of(
        Comparison.higher(
            "Streaming 64 KiB messages", Metric.BANDWIDTH, sliding, fixed, NO_TARGET));
  }

  List<Comparison> connections() throws IOException, InterruptedException {
    Client many = echo(Transport.RDMA, 1000);
    Contender ten =
        contender(Transport.RDMA, " with 10 connections", echo(Transport.RDMA, 10).trial("10"));
    Contender all = contender(Transport.RDMA, " with 1,000 active", many.trial("1000"));
    Contender few = contender(Transport.RDMA, " with 10 of 1,000 active", many.trial("10"));
    return List.of(
        Comparison.higher("1,000 connections, all active", Metric.RATE, all, ten, 0.7),
        Comparison.higher("10 active among 990 idle", Metric.RATE, few, ten, 0.9));
  }

  List<Comparison> idle() throws IOException, InterruptedException {
    String work = "1,000 idle connections";
    Contender ours = contender(Transport.RDMA, "", echo(Transport.RDMA, 1000).trial("0"));
    return List.of(
        Comparison.under(work, Metric.SERVER_LOAD, ours, 1),
        Comparison.under(work, Metric.CLIENT_LOAD, ours, 1));
  }

  List<Comparison> crowded() throws IOException, InterruptedException {
    int loops = 4 * CORES;
    List<String> manyLoops =
        List.of("-Dreactor.rdma.ioWorkerCount=" + loops, "-Dreactor.netty.ioWorkerCount=" + loops);
    List<String> oneCore = List.of("taskset", "--cpu-list", Hogs.firstCore());
    List<List<Contender>> sides = new ArrayList<>();
    for (Transport side : List.of(Transport.RDMA, Transport.EPOLL)) {
      Client plain = echo(side, 1);
      Client wide = echo(side, loops, manyLoops, command -> command);
      Client pinned =
          echo(side, 1, List.of(), c -> Stream.concat(oneCore.stream(), c.stream()).toList());
      sides.add(
          List.of(
              contender(side, " among busy threads", Hogs.beside(CORES, plain.trial("1"))),
              contender(side, " on " + loops + " loops", wide.trial("" + loops)),
              contender(side, " on one core", pinned.trial("1"))));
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

  private Contender contender(Transport transport, String suffix, Contender.Trial trial)
      throws IOException {
    return transport == Transport.RDMA
        ? new Contender("reactor-rdma" + suffix, rig.site.rdmaFabric(), trial)
        : new Contender(
            "Reactor Netty (" + transport.name().toLowerCase(Locale.ROOT) + ")" + suffix,
            rig.site.tcpFabric(),
            trial);
  }

  private Client echo(Transport transport, int connections)
      throws IOException, InterruptedException {
    return echo(transport, connections, List.of(), command -> command);
  }

  private Client echo(
      Transport transport, int connections, List<String> options, UnaryOperator<List<String>> wrap)
      throws IOException, InterruptedException {
    String name = transport.name();
    Server server =
        rig.server(wrap.apply(Rig.java(options, EchoServer.class, host, name)), "Ready");
    return rig.client(
        wrap.apply(
            Rig.java(options, EchoClient.class, host, server.ready(), name, "" + connections)),
        server);
  }

  private Contender stream(Transport transport, String suffix, List<String> clientOptions)
      throws IOException, InterruptedException {
    String name = transport.name();
    Server server = rig.server(Rig.java(List.of(), StreamServer.class, host, name), "Ready");
    Contender.Trial trial =
        rig.client(Rig.java(clientOptions, StreamClient.class, host, server.ready(), name), server)
            .trial("1");
    return contender(
        transport, suffix, millis -> trial.run(millis).withBytesPerOperation(Cargo.MESSAGE_BYTES));
  }
}
