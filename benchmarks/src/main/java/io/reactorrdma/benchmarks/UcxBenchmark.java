package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The bare channel beside UCX's streams, both on shared memory. */
final class UcxBenchmark {
  private static final int LARGE = 1 << 20;

  /** The columns begin with the count, and the median, mean and overall time of one way in µs. */
  private static final Pattern ROW = Pattern.compile("(?m)^ *(\\d+),([\\d.]+),[\\d.]+,([\\d.]+),");

  private UcxBenchmark() {}

  static List<Comparison> start(Rig rig) throws IOException, InterruptedException {
    if (!rig.site.isLoopback()) {
      throw new IOException("It compares shared memory; drop --server");
    }
    Contender trips = ucx(rig, "stream_lat", 64, 10_000);
    Contender stream = ucx(rig, "stream_bw", LARGE, 200);
    return List.of(
        Comparison.within(
            "64-byte round trip at the Netty channel",
            Metric.P50,
            new TransportBenchmarks(rig).bareChannel(),
            trips,
            2),
        Comparison.higher(
            "Streaming 1 MiB messages",
            Metric.BANDWIDTH,
            Contestant.of(rig, Transport.RDMA).stream("", LARGE),
            stream,
            1));
  }

  private static Contender ucx(Rig rig, String test, int size, long leastCount) {
    return new Contender(
        "ucx_perftest " + test,
        "shared memory",
        new Counted(leastCount, count -> run(rig.site, test, size, count)));
  }

  /** Its server serves one run and ends. */
  private static Sample run(Site site, String test, int size, long count)
      throws IOException, InterruptedException {
    String program = "env UCX_TLS=sm stdbuf -oL ucx_perftest -p " + Rig.freePort();
    String report;
    try (Rig once = new Rig(site)) {
      once.server(Rig.words(program), "Waiting for connection");
      report =
          once.run(
              Rig.words(
                  "%s %s -t %s -s %d -n %d -w 100 -f -v"
                      .formatted(program, site.host(), test, size, count)));
    }
    Matcher row = ROW.matcher(report);
    if (!row.find()) {
      throw new IOException("ucx_perftest gave no figures. It printed:\n" + report);
    }
    int ways = size == LARGE ? 1 : 2;
    return new Sample(count, (long) (count * ways * Double.parseDouble(row.group(3)) * 1000))
        .withBytesPerOperation(size)
        .withLatency(50, ways * Double.parseDouble(row.group(2)));
  }
}
