package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs a class of JMH benchmarks, each in a JVM of its own. An iteration counts as a round. */
final class Jmh {
  private static final int WARM_UP_ITERATIONS = 4;

  private Jmh() {}

  static Lineup measure(Class<?> type, String fabric, Plan plan) throws IOException {
    Options options =
        new OptionsBuilder()
            .include(type.getName())
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .warmupIterations(WARM_UP_ITERATIONS)
            .warmupTime(TimeValue.milliseconds(Math.max(1, plan.warmUpMs() / WARM_UP_ITERATIONS)))
            .measurementIterations(plan.rounds())
            .measurementTime(TimeValue.milliseconds(plan.measureMs()))
            .forks(1)
            // Or the forks would inherit the harness's, which turn the optimizing compiler off.
            .jvmArgs(Rig.javaOptions().toArray(String[]::new))
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    List<Comparison> rows = new ArrayList<>();
    try {
      for (RunResult result : new Runner(options).run()) {
        Contender ours = contender(result, fabric);
        rows.add(Comparison.under(ours.name, Metric.TIME, ours, Comparison.NO_TARGET));
        rows.add(Comparison.under(ours.name, Metric.HEAP, ours, Comparison.NO_TARGET));
      }
    } catch (RunnerException e) {
      e.printStackTrace();
      throw new IOException(e.getMessage(), e);
    }
    return new Lineup(rows);
  }

  private static Contender contender(RunResult result, String fabric) {
    BenchmarkParams params = result.getParams();
    StringBuilder name = new StringBuilder(result.getPrimaryResult().getLabel());
    params.getParamsKeys().forEach(key -> name.append(", " + key + "=" + params.getParam(key)));
    Contender contender =
        new Contender(
            name.toString(),
            fabric,
            millis -> {
              throw new IllegalStateException("JMH runs its own rounds");
            });
    for (IterationResult round : result.getAggregatedResult().getIterationResults()) {
      long operations = round.getMetadata().getMeasuredOps();
      double ns = round.getPrimaryResult().getScore();
      var heap = round.getSecondaryResults().get("gc.alloc.rate.norm");
      contender.samples.add(
          new Sample(operations, Math.round(ns * operations))
              .with(Metric.TIME, ns)
              .with(Metric.HEAP, heap == null ? Double.NaN : (double) Math.round(heap.getScore())));
    }
    return contender;
  }
}
