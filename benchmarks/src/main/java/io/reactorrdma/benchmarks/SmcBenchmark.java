package io.reactorrdma.benchmarks;

import static io.reactorrdma.benchmarks.Comparison.NO_TARGET;

import io.reactorrdma.benchmarks.programs.StreamClient;
import io.reactorrdma.benchmarks.programs.StreamServer;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Our channel beside SMC-R, with which Linux carries an unchanged program's sockets on RDMA. */
final class SmcBenchmark {
  private static final int MIB = 1 << 20;

  /** The TCP segments that the harness's own messages may take in a round. */
  private static final int HARNESS_SEGMENTS = 20;

  private SmcBenchmark() {}

  static List<Comparison> start(Rig rig) throws IOException, InterruptedException {
    String library = rig.site.root() + "/benchmarks/target/native/smc-sockets.so";
    UnaryOperator<List<String>> onSmc =
        command ->
            Stream.concat(Stream.of("env", "LD_PRELOAD=" + library), command.stream()).toList();
    Contestant ours = Contestant.of(rig, Transport.RDMA);
    // SMC-R on RoCE v2 takes no IPv6 socket.
    Contestant sockets =
        Contestant.of(rig, Transport.EPOLL).withOptions("-Djava.net.preferIPv4Stack=true");
    Contender.Trial stream =
        sockets.pair(StreamServer.class, StreamClient.class, onSmc).trial("" + MIB);
    return List.of(
        Comparison.lower(
            "64-byte round trip",
            Metric.P50,
            ours.contender("", ours.echo(1).trial("1")),
            checked(rig, sockets.echo(1, onSmc).trial("1")),
            NO_TARGET),
        Comparison.higher(
            "Streaming 1 MiB messages",
            Metric.BANDWIDTH,
            ours.stream("", MIB),
            checked(rig, millis -> stream.run(millis).withBytesPerOperation(MIB))
                .withMessageBytes(MIB),
            NO_TARGET));
  }

  /** SMC falls back to TCP without a word, and such a figure must not be labelled as RDMA's. */
  private static Contender checked(Rig rig, Contender.Trial trial) throws IOException {
    return new Contender(
        "Reactor Netty on SMC-R",
        rig.site.rdmaFabric(),
        millis -> {
          long before = tcpSegmentsSent();
          Sample sample = trial.run(millis);
          if (tcpSegmentsSent() - before > HARNESS_SEGMENTS + sample.operations / 2) {
            throw new IOException(
                "SMC-R has fallen back to TCP. Give both hosts the same id, with 'smcr ueid add'");
          }
          return sample;
        });
  }

  private static long tcpSegmentsSent() throws IOException {
    List<List<String>> namesAndValues =
        Files.readAllLines(Path.of("/proc/net/snmp")).stream()
            .filter(line -> line.startsWith("Tcp:"))
            .map(Rig::words)
            .toList();
    return Long.parseLong(namesAndValues.get(1).get(namesAndValues.get(0).indexOf("OutSegs")));
  }
}
