package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One of perftest's programs for bandwidth, with messages of one size. */
record Perftest(Rig rig, String program, int size) {
  private static final int LEAST_BYTES = 200 * 64 * 1024;
  private static final long LONGEST_RUN_MS = 3000;

  Contender atDepth(int depth) throws IOException {
    return new Contender(program, rig.site.rdmaFabric(), trial(depth));
  }

  /** Runs at each depth in every round, and keeps the best. */
  Contender atBestOf(int... depths) throws IOException {
    List<Counted> trials = new ArrayList<>();
    for (int depth : depths) {
      trials.add(trial(depth));
    }
    Contender.Trial best =
        millis -> {
          Sample most = trials.get(0).run(millis);
          for (Counted trial : trials.subList(1, trials.size())) {
            Sample next = trial.run(millis);
            most = next.figure(Metric.BANDWIDTH) > most.figure(Metric.BANDWIDTH) ? next : most;
          }
          return most;
        };
    // It has no compiler to warm up, so a long warm-up is cut to what sizes its runs.
    Contender.Trial brief = millis -> best.run(Math.min(millis, LONGEST_RUN_MS));
    return new Contender(program + " at its best depth", rig.site.rdmaFabric(), brief);
  }

  private Counted trial(int depth) {
    return new Counted(Math.max(depth, LEAST_BYTES / size), count -> run(depth, count));
  }

  /** Its server serves one run and ends. */
  private Sample run(int depth, long count) throws IOException, InterruptedException {
    String line =
        "%s --rdma_cm --CPU-freq --noPeak --size %d --tx-depth %d --iters %d --port %s"
            .formatted(program, size, depth, count, Rig.freePort());
    String report;
    long clientNs;
    try (Rig once = new Rig(rig.site)) {
      once.server(Rig.words("stdbuf -oL " + line), "Waiting for client");
      long beforeNs = Rig.endedProgramsCpuNs();
      report = once.run(Rig.words(line + " " + rig.site.host()));
      clientNs = Rig.endedProgramsCpuNs() - beforeNs;
    }
    // The columns are the size, the count, the peak and the average in MiB/s.
    Matcher row = Pattern.compile(size + "\\s+(\\d+)\\s+[\\d.]+\\s+([\\d.]+)").matcher(report);
    if (!row.find()) {
      throw new IOException(program + " gave no figures. It printed:\n" + report);
    }
    long done = Long.parseLong(row.group(1));
    double seconds = (double) done * size / (1 << 20) / Double.parseDouble(row.group(2));
    return new Sample(done, (long) (seconds * 1e9))
        .withBytesPerOperation(size)
        .withClientCpu(clientNs);
  }
}
