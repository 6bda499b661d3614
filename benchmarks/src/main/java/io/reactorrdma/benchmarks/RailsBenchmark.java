package io.reactorrdma.benchmarks;

import static io.reactorrdma.benchmarks.Comparison.NO_TARGET;
import static java.util.stream.Collectors.joining;

import io.reactorrdma.benchmarks.programs.RailsClient;
import io.reactorrdma.benchmarks.programs.RailsServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One stream on several links between two guests of the lab, beside one link. Each link is capped
 * so low that it is the limit, and the emulated processor is not.
 */
final class RailsBenchmark {
  private static final int MIB = 1 << 20;
  private static final int LINKS = 4;
  private static final int MBIT = 16;

  private final Rig rig;
  private final Client client;

  private RailsBenchmark(Rig rig, Client client) {
    this.rig = rig;
    this.client = client;
  }

  static List<Comparison> streams(Rig rig) throws IOException, InterruptedException {
    RailsBenchmark links = start(rig, "stream");
    Contender one = links.on("stream", 1, 1);
    return List.of(
        row("One stream, two equal links", links.on("stream", 2, 1), one, 1.8),
        row("One stream, four equal links", links.on("stream", 4, 1), one, 3.3),
        row(
            "One stream, links at 1 to 3 (3.4 is 0.85 of their sum)",
            links.on("stream", 2, 3),
            one,
            3.4));
  }

  static List<Comparison> calls(Rig rig) throws IOException, InterruptedException {
    RailsBenchmark links = start(rig, "calls");
    return List.of(
        row(
            "A gRPC stream, two equal links",
            links.on("grpc", 2, 1),
            links.on("grpc", 1, 1),
            NO_TARGET),
        row(
            "A typed upload, two equal links",
            links.on("upload", 2, 1),
            links.on("upload", 1, 1),
            NO_TARGET));
  }

  private static RailsBenchmark start(Rig rig, String servers)
      throws IOException, InterruptedException {
    // It changes the interfaces' queues, so no real host may run it.
    if (System.getenv("RDMA_PEER") == null || !Files.exists(Path.of("/sys/class/net/lab3"))) {
      throw new IllegalStateException("rails runs only in the lab; leave --server out");
    }
    String caps = IntStream.range(0, LINKS).mapToObj(link -> cap(link, 1)).collect(joining(" && "));
    rig.run(List.of("bash", "-c", caps));
    rig.server(List.of("bash", "-c", caps + " && echo Ready && sleep infinity"), "Ready");
    List<String> options = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    Server server = rig.server(Rig.java(options, RailsServer.class, servers), "Ready");
    List<String> command = Rig.java(options, RailsClient.class, rig.site.host(), server.ready());
    return new RailsBenchmark(rig, rig.client(command, server));
  }

  private static String cap(int link, int times) {
    return "tc qdisc replace dev lab%d root netem rate %dmbit limit 10000"
        .formatted(link, times * MBIT);
  }

  /** The second link is {@code times} as quick as the others. */
  private Contender on(String kind, int links, int times) throws IOException {
    String cards = IntStream.range(0, links).mapToObj(link -> "rxe" + link).collect(joining(","));
    Contender.Trial trial = client.trial(kind + " " + cards);
    String rates =
        IntStream.range(0, links)
            .mapToObj(link -> String.valueOf(link == 1 ? times * MBIT : MBIT))
            .collect(joining(" + "));
    return new Contender(
        kind + " on " + rates + " Mbit/s",
        rig.site.rdmaFabric(),
        new Contender.Trial() {
          @Override
          public Sample run(long millis) throws IOException, InterruptedException {
            rig.run(Rig.words(cap(1, times)));
            Sample sample = trial.run(millis).withBytesPerOperation(MIB);
            if (kind.equals("grpc")) {
              trial.run(0); // A stream that is cancelled leaves a window of messages on the links.
            }
            return sample;
          }

          @Override
          public int warmUpSlices() {
            return 1;
          }
        });
  }

  private static Comparison row(String work, Contender several, Contender one, double target) {
    return Comparison.higher(work, Metric.BANDWIDTH, several, one, target);
  }
}
