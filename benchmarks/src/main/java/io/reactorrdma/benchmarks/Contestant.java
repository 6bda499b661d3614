package io.reactorrdma.benchmarks;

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

/**
 * A library and a transport, on which the same programs can be started.
 *
 * @param options for the JVMs of both ends
 */
record Contestant(Rig rig, String name, Transport transport, List<String> options) {
  static Contestant of(Rig rig, Transport transport) {
    String name =
        switch (transport) {
          case RDMA -> "reactor-rdma";
          case MOVED, AUTO -> "reactor-rdma in mode AUTO";
          case VOUCHED -> "reactor-rdma in mode AUTO, with THIS_LIBRARY";
          case UNIX -> "Reactor Netty (epoll)";
          default -> "Reactor Netty (" + transport.name().toLowerCase(Locale.ROOT) + ")";
        };
    return new Contestant(rig, name, transport, List.of());
  }

  Contestant withOptions(String... more) {
    return new Contestant(
        rig, name, transport, Stream.concat(options.stream(), Stream.of(more)).toList());
  }

  Contender contender(String suffix, Contender.Trial trial) throws IOException {
    String fabric =
        switch (transport) {
          case RDMA, MOVED -> rig.site.rdmaFabric();
          case UNIX -> "Unix socket";
          case LOCAL -> "no transport";
          default -> rig.site.tcpFabric();
        };
    return new Contender(name + suffix, fabric, trial);
  }

  /** Starts an echo server and its client. */
  Client echo(int connections) throws IOException, InterruptedException {
    return echo(connections, command -> command);
  }

  Client echo(int connections, UnaryOperator<List<String>> wrap)
      throws IOException, InterruptedException {
    String host = rig.site.host();
    Server server =
        rig.server(
            wrap.apply(Rig.java(options, EchoServer.class, host, transport.name())), "Ready");
    return rig.client(
        wrap.apply(
            Rig.java(
                options,
                EchoClient.class,
                host,
                server.ready(),
                transport.name(),
                "" + connections)),
        server);
  }

  /**
   * Starts a server that takes the host and the transport, and a client that takes its port too.
   */
  Client pair(Class<?> serverMain, Class<?> clientMain) throws IOException, InterruptedException {
    return pair(serverMain, clientMain, command -> command);
  }

  Client pair(Class<?> serverMain, Class<?> clientMain, UnaryOperator<List<String>> wrap)
      throws IOException, InterruptedException {
    String host = rig.site.host();
    Server server =
        rig.server(wrap.apply(Rig.java(options, serverMain, host, transport.name())), "Ready");
    return rig.client(
        wrap.apply(Rig.java(options, clientMain, host, server.ready(), transport.name())), server);
  }

  /** Starts both ends of a stream, and returns a contender for each size of message. */
  List<Contender> streams(String suffix, List<Integer> sizes)
      throws IOException, InterruptedException {
    Client client = pair(StreamServer.class, StreamClient.class);
    List<Contender> all = new ArrayList<>();
    for (int size : sizes) {
      Contender.Trial trial = client.trial("" + size);
      all.add(
          contender(suffix, millis -> trial.run(millis).withBytesPerOperation(size))
              .withMessageBytes(size));
    }
    return all;
  }

  Contender stream(String suffix, int size) throws IOException, InterruptedException {
    return streams(suffix, List.of(size)).get(0);
  }
}
