package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.ConnectClient;
import io.reactorrdma.benchmarks.programs.EchoServer;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** How quickly connections open as they add up, and the memory that each then takes. */
final class ConnectBenchmark {
  private static final int THIRD = 1000;
  private static final long SETTLE_MS = 1000;

  private final Client client;
  private final Contender all;
  private final Contender first;
  private final Contender last;
  private final Sample[] thirds = new Sample[3];
  private int taken = 3;
  private double sharedKib;

  private ConnectBenchmark(Contestant side) throws IOException, InterruptedException {
    client = side.pair(EchoServer.class, ConnectClient.class);
    all = side.contender(", 3,000 connections", millis -> whole(next()));
    first = side.contender(", the first 1,000", millis -> next()[0]);
    last = side.contender(", the last 1,000", millis -> next()[2]);
  }

  static List<Comparison> start(Rig rig) throws IOException, InterruptedException {
    ConnectBenchmark ours = new ConnectBenchmark(Contestant.of(rig, Transport.RDMA));
    ConnectBenchmark tcp = new ConnectBenchmark(Contestant.of(rig, Transport.EPOLL));
    Contender peer = new Contender(tcp.all.name, tcp.all.fabric, millis -> tcp.whole(tcp.fill()));
    return List.of(
        Comparison.higher("New connections, 32 at once", Metric.RATE, ours.all, peer, 0.5),
        Comparison.higher("The last 1,000 of 3,000", Metric.RATE, ours.last, ours.first, 0.9),
        Comparison.under("One end of an idle connection", Metric.SHARED_MEMORY, ours.all, 128));
  }

  /** The three contenders of a round share one run. */
  private Sample[] next() throws IOException, InterruptedException {
    taken = taken % 3 + 1;
    return taken == 1 ? fill() : thirds;
  }

  private Sample[] fill() throws IOException, InterruptedException {
    long before = sharedKib();
    for (int i = 0; i < thirds.length; i++) {
      thirds[i] = client.ask("0 " + THIRD, 60_000, Client::parseRound);
    }
    sharedKib = (sharedKib() - before) / (2.0 * thirds.length * THIRD);
    client.ask("0 close", 60_000, Client::parseRound);
    // The files go some time after the connections have closed.
    for (long seen = Long.MAX_VALUE; sharedKib() < seen; Thread.sleep(SETTLE_MS)) {
      seen = sharedKib();
    }
    return thirds;
  }

  private Sample whole(Sample[] parts) {
    double seconds = 0;
    for (Sample part : parts) {
      seconds += THIRD / Metric.RATE.of(part);
    }
    return new Sample((long) parts.length * THIRD, Math.round(seconds * 1e9))
        .with(Metric.SHARED_MEMORY, sharedKib);
  }

  /** The host's count, since a process's own leaves out the pages that it has yet to touch. */
  private static long sharedKib() throws IOException {
    return Files.readAllLines(Path.of("/proc/meminfo")).stream()
        .filter(line -> line.startsWith("Shmem:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
