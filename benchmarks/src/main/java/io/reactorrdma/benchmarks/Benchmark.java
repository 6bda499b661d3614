package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.util.List;

/** A benchmark that {@code benchmarks/names} lists, with its default plan. */
record Benchmark(String name, Plan plan, Starter starter) {
  /** Starts a benchmark's programs. */
  interface Starter {
    List<Comparison> start(Rig rig) throws IOException, InterruptedException;
  }

  static final List<Benchmark> ALL =
      List.of(
          of("round-trip", 6000, 1500, rig -> new TransportBenchmarks(rig).roundTrip()),
          of("channel", 5000, 1500, rig -> new TransportBenchmarks(rig).channel()),
          of("latency", 4000, 1500, rig -> new TransportBenchmarks(rig).latency()),
          of("streaming", 5000, 1500, rig -> new TransportBenchmarks(rig).streaming()),
          of("connections", 6000, 1200, rig -> new TransportBenchmarks(rig).connections()),
          of("idle", 6000, 4000, rig -> new TransportBenchmarks(rig).idle()),
          of("crowded", 6000, 800, rig -> new TransportBenchmarks(rig).crowded()));

  static Benchmark named(String name) {
    return ALL.stream()
        .filter(benchmark -> benchmark.name.equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("There is no benchmark " + name));
  }

  private static Benchmark of(String name, long warmUpMs, long measureMs, Starter starter) {
    return new Benchmark(name, new Plan(5, warmUpMs, measureMs), starter);
  }
}
