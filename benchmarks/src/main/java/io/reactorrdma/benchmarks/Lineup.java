package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The comparisons of one benchmark, whose programs are running. */
record Lineup(List<Comparison> comparisons) {
  List<Contender> contenders() {
    Set<Contender> all = new LinkedHashSet<>();
    for (Comparison comparison : comparisons) {
      all.add(comparison.ours());
      if (comparison.peer() != null) {
        all.add(comparison.peer());
      }
    }
    return new ArrayList<>(all);
  }

  void run(Plan plan) throws IOException, InterruptedException {
    run(contenders(), plan);
  }

  /** Warms all up, then runs them in turn. The order reverses each round, so that drift cancels. */
  static void run(List<Contender> contenders, Plan plan) throws IOException, InterruptedException {
    List<Contender> order = new ArrayList<>(contenders);
    int slices = order.get(0).trial.warmUpSlices();
    for (int slice = 0; slice < slices && plan.warmUpMs() > 0; slice++) {
      System.err.println("Warming up, " + (slice + 1) + " of " + slices);
      for (Contender contender : order) {
        contender.trial.run(Math.max(1, plan.warmUpMs() / slices));
      }
    }
    for (int round = 0; round < plan.rounds(); round++) {
      System.err.println("Round " + (round + 1) + " of " + plan.rounds());
      for (Contender contender : order) {
        contender.samples.add(contender.trial.run(plan.measureMs()));
      }
      Collections.reverse(order);
    }
  }
}
