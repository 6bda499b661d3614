package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.HandOff;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** What this machine takes for a round trip between two threads that do nothing else. */
final class FloorBenchmark {
  private FloorBenchmark() {}

  static List<Comparison> start(Rig rig) throws IOException, InterruptedException {
    Client program = rig.client(Rig.java(List.of(), HandOff.class), null);
    List<Comparison> rows = new ArrayList<>();
    for (List<String> way :
        List.of(
            List.of("spin 0", "Two threads that spin"),
            List.of("sleep 0", "Two threads that sleep"),
            List.of("sleep 1000", "Two threads that sleep, 1 ms apart"))) {
      Contender threads = new Contender(way.get(1), "no transport", program.trial(way.get(0)));
      rows.add(Comparison.under(way.get(1), Metric.P50, threads, Comparison.NO_TARGET));
    }
    return rows;
  }
}
