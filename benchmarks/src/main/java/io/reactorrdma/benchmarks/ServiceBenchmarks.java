package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.CatalogueClient;
import io.reactorrdma.benchmarks.programs.CatalogueServer;
import io.reactorrdma.benchmarks.programs.QuoteClient;
import io.reactorrdma.benchmarks.programs.QuoteServer;
import io.reactorrdma.benchmarks.programs.Quoting;
import io.reactorrdma.benchmarks.programs.Transport;
import io.reactorrdma.benchmarks.programs.UploadClient;
import io.reactorrdma.benchmarks.programs.UploadServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Typed services, beside grpc-java and WebFlux on TCP. */
final class ServiceBenchmarks {
  private static final String OURS = "Typed service";
  private static final String GRPC = "grpc-java and Protobuf";
  private static final String WEBFLUX = "WebFlux and JSON";
  private static final String ON_LOOP = "64 on the loop";

  private final Rig rig;

  ServiceBenchmarks(Rig rig) {
    this.rig = rig;
  }

  List<Comparison> plain() throws IOException, InterruptedException {
    String[] depths = {"1 in flight", "64 in flight"};
    List<Contender> ours = quoting(side(OURS, "resp", Transport.RDMA), depths);
    List<Contender> webFlux = quoting(side(WEBFLUX, "webflux", Transport.EPOLL), depths);
    List<Contender> grpc = quoting(side(GRPC, "grpc", Transport.EPOLL), depths);
    List<Comparison> rows = new ArrayList<>();
    for (int i = 0; i < depths.length; i++) {
      String work = "A small record each way, " + depths[i];
      rows.add(Comparison.higher(work, Metric.RATE, ours.get(i), webFlux.get(i), 3));
      rows.add(Comparison.higher(work, Metric.RATE, ours.get(i), grpc.get(i), 2));
    }
    return rows;
  }

  List<Comparison> intercepted() throws IOException, InterruptedException {
    String option = "-D" + Quoting.INTERCEPTED + "=true";
    String[] starts = {"64 in flight", ON_LOOP};
    List<Contender> ours = quoting(side(OURS, "resp", Transport.RDMA).withOptions(option), starts);
    List<Contender> grpc = quoting(side(GRPC, "grpc", Transport.EPOLL).withOptions(option), starts);
    Contender command =
        quoting(side("RespClient.call and JSON", "command", Transport.RDMA), ON_LOOP).get(0);
    String work = "Small calls with a header and an interceptor, 64 in flight";
    String onLoop = work + ", started on the loop";
    return List.of(
        Comparison.higher(work, Metric.RATE, ours.get(0), grpc.get(0), 5),
        Comparison.higher(onLoop, Metric.RATE, ours.get(1), grpc.get(1), Comparison.NO_TARGET),
        Comparison.higher(onLoop, Metric.RATE, ours.get(1), command, 0.5));
  }

  private Contestant side(String name, String way, Transport transport) {
    return new Contestant(rig, name, transport, List.of("-D" + Quoting.WAY + "=" + way));
  }

  private static List<Contender> quoting(Contestant side, String... variants)
      throws IOException, InterruptedException {
    Client client = side.pair(QuoteServer.class, QuoteClient.class);
    List<Contender> all = new ArrayList<>();
    for (String variant : variants) {
      all.add(side.contender(" (" + variant + ")", client.trial(variant)));
    }
    return all;
  }

  List<Comparison> upload() throws IOException, InterruptedException {
    List<Integer> piecesKib = List.of(64, 1024);
    List<Contender> ours = uploading(OURS, Transport.RDMA, piecesKib);
    List<Contender> grpc = uploading(GRPC, Transport.EPOLL, piecesKib);
    List<Comparison> rows = new ArrayList<>();
    for (int i = 0; i < piecesKib.size(); i++) {
      String work =
          "An upload of 200 MiB in a heap of 64 MiB, in pieces of %,d KiB"
              .formatted(piecesKib.get(i));
      rows.add(Comparison.higher(work, Metric.BANDWIDTH, ours.get(i), grpc.get(i), 3));
    }
    return rows;
  }

  private List<Contender> uploading(String name, Transport transport, List<Integer> piecesKib)
      throws IOException, InterruptedException {
    Contestant side = new Contestant(rig, name, transport, List.of("-Xmx64m"));
    Client client = side.pair(UploadServer.class, UploadClient.class);
    List<Contender> all = new ArrayList<>();
    for (int kib : piecesKib) {
      Contender.Trial trial = client.trial("" + kib * 1024);
      all.add(
          side.contender(
              " (" + kib + " KiB)",
              millis -> trial.run(millis).withBytesPerOperation(UploadClient.BYTES)));
    }
    return all;
  }

  List<Comparison> json() throws IOException, InterruptedException {
    return List.of(
        Comparison.higher(
            "A JSON result of 200 KB",
            Metric.RATE,
            listing(OURS, Transport.RDMA),
            listing(WEBFLUX, Transport.EPOLL),
            1.2));
  }

  private Contender listing(String name, Transport transport)
      throws IOException, InterruptedException {
    Contestant side = new Contestant(rig, name, transport, List.of());
    return side.contender("", side.pair(CatalogueServer.class, CatalogueClient.class).trial("all"));
  }
}
