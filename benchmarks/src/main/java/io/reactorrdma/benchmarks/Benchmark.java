package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.micro.CodecBenchmark;
import io.reactorrdma.benchmarks.micro.PollerBenchmark;
import java.io.IOException;
import java.util.List;

/** A benchmark that {@code benchmarks/names} lists, with its default plan. */
record Benchmark(String name, Plan plan, Method method) {
  /** Runs a benchmark, and returns its comparisons with their samples. */
  interface Method {
    Lineup measure(Site site, Plan plan) throws IOException, InterruptedException;
  }

  /** Starts a benchmark's programs. */
  private interface Starter {
    List<Comparison> start(Rig rig) throws IOException, InterruptedException;
  }

  private static final int ROUNDS = 5;

  static final List<Benchmark> ALL =
      List.of(
          of("round-trip", 6000, 1500, rig -> new TransportBenchmarks(rig).roundTrip()),
          of("channel", 5000, 1500, rig -> new TransportBenchmarks(rig).channel()),
          of("ucx", 4000, 800, UcxBenchmark::start),
          of("latency", 4000, 1200, rig -> new TransportBenchmarks(rig).latency()),
          of("streaming", 5000, 1500, rig -> new StreamBenchmarks(rig).streaming()),
          of("large", 5000, 1500, rig -> new StreamBenchmarks(rig).large()),
          of("sizes", 2400, 500, rig -> new StreamBenchmarks(rig).sizes()),
          of("grpc", 20_000, 1500, rig -> new ApplicationBenchmarks(rig).grpc()),
          new Benchmark("applications", new Plan(5, 2000, 400), ConditionsBenchmark::measure),
          of("service", 20_000, 1500, rig -> new ServiceBenchmarks(rig).plain()),
          of("service-calls", 12_000, 1200, rig -> new ServiceBenchmarks(rig).intercepted()),
          of("service-upload", 8000, 1200, rig -> new ServiceBenchmarks(rig).upload()),
          of("service-json", 20_000, 1500, rig -> new ServiceBenchmarks(rig).json()),
          new Benchmark("interfaces", new Plan(ROUNDS, 24_000, 400), InterfacesBenchmark::measure),
          of("command-line", 1, 500, CommandLineBenchmark::start),
          of("flight", 20_000, 1500, rig -> new ApplicationBenchmarks(rig).flight()),
          of("connect", 1, 1, ConnectBenchmark::start),
          of("connect-auto", 16_000, 1, MovesBenchmark::connect),
          of("moved", 3000, 1000, MovesBenchmark::moved),
          of("connections", 6000, 1200, rig -> new TransportBenchmarks(rig).connections()),
          of("idle", 20_000, 3000, rig -> new TransportBenchmarks(rig).idle()),
          of("crowded", 15_000, 800, rig -> new TransportBenchmarks(rig).crowded()),
          of("client", 5000, 1000, rig -> new CacheBenchmarks(rig).client()),
          of("blocking-get", 8000, 1000, rig -> new CacheBenchmarks(rig).blockingGet()),
          of("valkey-tcp", 4000, 2000, rig -> new CacheBenchmarks(rig).valkeyBenchmark(false)),
          of("cache-fill", 0, 1, rig -> new CacheSizeBenchmarks(rig).fill()),
          of("cache-evict", 4000, 3000, rig -> new CacheSizeBenchmarks(rig).evict()),
          of("overhead", 4000, 1000, OverheadBenchmark::start),
          of("hand-off", 1000, 500, FloorBenchmark::start),
          micro("codec", CodecBenchmark.class, "no transport"),
          micro("poller", PollerBenchmark.class, "shared memory"),
          // On the lab's one emulated processor, the optimizing compiler needs this long.
          of("valkey-rdma", 45_000, 2000, rig -> new CacheBenchmarks(rig).valkeyBenchmark(true)),
          of("perftest", 20_000, 2000, rig -> new BandwidthBenchmarks(rig).perftest()),
          of("copies", 8000, 1000, rig -> new StreamBenchmarks(rig).copies()),
          of("large-rdma", 90_000, 2000, rig -> new StreamBenchmarks(rig).largeOnDevice()),
          of("large-link", 40_000, 3000, rig -> new StreamBenchmarks(rig).largeOnLink()),
          of("smc", 30_000, 2000, SmcBenchmark::start),
          of("window-stall", 10_000, 2000, rig -> new StreamBenchmarks(rig).windowStall()),
          new Benchmark("rails", new Plan(3, 2000, 3000), inTurn(RailsBenchmark::streams)),
          new Benchmark("rails-calls", new Plan(3, 5000, 5000), inTurn(RailsBenchmark::calls)));

  static Benchmark named(String name) {
    return ALL.stream()
        .filter(benchmark -> benchmark.name.equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("There is no benchmark " + name));
  }

  private static Benchmark of(String name, long warmUpMs, long measureMs, Starter starter) {
    return new Benchmark(name, new Plan(ROUNDS, warmUpMs, measureMs), inTurn(starter));
  }

  private static Method inTurn(Starter starter) {
    return (site, plan) -> {
      try (Rig rig = new Rig(site)) {
        Lineup lineup = new Lineup(starter.start(rig));
        lineup.run(plan);
        return lineup;
      }
    };
  }

  private static Benchmark micro(String name, Class<?> type, String fabric) {
    return new Benchmark(
        name, new Plan(ROUNDS, 2000, 400), (site, plan) -> Jmh.measure(type, fabric, plan));
  }
}
