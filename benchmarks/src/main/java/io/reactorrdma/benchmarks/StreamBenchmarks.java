package io.reactorrdma.benchmarks;

import static io.reactorrdma.benchmarks.Comparison.NO_TARGET;

import io.reactorrdma.benchmarks.programs.CopyCounter;
import io.reactorrdma.benchmarks.programs.Memcpy;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The benchmarks of messages that flow one way on the byte stream. */
final class StreamBenchmarks {
  private static final int MEDIUM = 64 * 1024;
  private static final int LARGE = 1 << 20;

  /**
   * From 1 KiB to 16 MiB. They lie closer together where messages leave the window for the lane.
   */
  private static final List<Integer> SIZES =
      IntStream.of(1, 4, 16, 32, 64, 128, 256, 1024, 4096, 16_384)
          .mapToObj(kib -> kib << 10)
          .toList();

  private final Rig rig;
  private final Contestant ours;

  StreamBenchmarks(Rig rig) {
    this.rig = rig;
    this.ours = Contestant.of(rig, Transport.RDMA);
  }

  List<Comparison> streaming() throws IOException, InterruptedException {
    return List.of(
        row(ours.stream("", MEDIUM), Contestant.of(rig, Transport.EPOLL).stream("", MEDIUM), 2));
  }

  List<Comparison> windowStall() throws IOException, InterruptedException {
    String window = "-D" + Transport.WINDOW;
    return List.of(
        row(
            ours.withOptions(window + "=sliding").stream(" with the sliding window", MEDIUM),
            ours.withOptions(window + "=fixed").stream(" with Valkey's window", MEDIUM),
            NO_TARGET));
  }

  List<Comparison> large() throws IOException, InterruptedException {
    Contender mine = ours.stream("", LARGE);
    Contender.Trial copy =
        rig.client(Rig.java(List.of(), Memcpy.class, "" + LARGE), null).trial("1");
    Contender memcpy =
        new Contender(
            "memcpy on one thread",
            "no transport",
            millis -> copy.run(millis).withBytesPerOperation(LARGE));
    return List.of(
        row(mine, Contestant.of(rig, Transport.EPOLL).stream("", LARGE), 5),
        row(mine, memcpy, 0.7));
  }

  List<Comparison> largeOnDevice() throws IOException, InterruptedException {
    return List.of(
        row(
            ours.stream("", LARGE),
            new Perftest(rig, "ib_write_bw", LARGE).atBestOf(1, 4, 16, 64),
            0.9));
  }

  /** Perftest shows what a C program gets from the link. */
  List<Comparison> largeOnLink() throws IOException, InterruptedException {
    return List.of(
        row(
            ours.stream("", LARGE),
            new Perftest(rig, "ib_write_bw", LARGE).atBestOf(4, 16),
            NO_TARGET));
  }

  List<Comparison> sizes() throws IOException, InterruptedException {
    List<Contestant> others = new ArrayList<>(List.of(Contestant.of(rig, Transport.EPOLL)));
    if (rig.site.isLoopback()) {
      others.add(Contestant.of(rig, Transport.UNIX));
    }
    List<List<Contender>> peers = new ArrayList<>();
    for (Contestant other : others) {
      peers.add(other.streams("", SIZES));
    }
    List<Contender> mine = ours.streams("", SIZES);
    List<Comparison> rows = new ArrayList<>();
    for (int i = 0; i < SIZES.size(); i++) {
      for (List<Contender> peer : peers) {
        rows.add(row(mine.get(i), peer.get(i), 1));
      }
    }
    return rows;
  }

  List<Comparison> copies() throws IOException, InterruptedException {
    Client both = rig.client(Rig.java(List.of(), CopyCounter.class, rig.site.host()), null);
    // The bounds leave room for the receipts, which are small and so are copied.
    return List.of(
        copies(both, "the channel's allocator", "", 0.01), copies(both, "the heap", " heap", 1.01));
  }

  private Comparison copies(Client both, String source, String variant, double bound)
      throws IOException {
    Contender.Trial trial =
        millis -> both.ask(millis + " " + LARGE + variant, millis, StreamBenchmarks::parseCopies);
    return Comparison.under(
        "1 MiB messages from " + source,
        Metric.COPIED,
        ours.contender(" from " + source, trial),
        bound);
  }

  private static Sample parseCopies(String result) {
    String[] words = result.split(" ", -1);
    Sample sample = new Sample(Long.parseLong(words[0]), Long.parseLong(words[1]));
    return sample
        .withBytesPerOperation(LARGE)
        .with(Metric.COPIED, Double.parseDouble(words[2]) / LARGE / sample.operations);
  }

  private static Comparison row(Contender mine, Contender peer, double target) {
    String work = "Streaming " + Chart.size(mine.messageBytes) + " messages";
    return Comparison.higher(work, Metric.BANDWIDTH, mine, peer, target);
  }
}
