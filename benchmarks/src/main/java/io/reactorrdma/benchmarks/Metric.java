package io.reactorrdma.benchmarks;

import java.util.function.ToDoubleFunction;

/** A figure that is read from a sample; it is NaN where the sample has no such figure. */
enum Metric {
  RATE(
      "rate", "op/s", s -> s.operations() == 0 ? Double.NaN : s.operations() * 1e9 / s.elapsedNs()),
  BANDWIDTH(
      "bandwidth",
      "MiB/s",
      s -> s.bytes() == 0 ? Double.NaN : s.bytes() * 1e9 / s.elapsedNs() / (1 << 20)),
  P50("p50", "us", s -> s.percentileUs(50)),
  P99("p99", "us", s -> s.percentileUs(99)),
  P999("p99.9", "us", s -> s.percentileUs(99.9)),
  SERVER_CPU("server CPU", "us/op", s -> s.usPerOperation(s.serverCpuNs())),
  CLIENT_CPU("client CPU", "us/op", s -> s.usPerOperation(s.clientCpuNs())),
  SERVER_LOAD("server load", "% of a core", s -> 100.0 * s.serverCpuNs() / s.elapsedNs()),
  CLIENT_LOAD("client load", "% of a core", s -> 100.0 * s.clientCpuNs() / s.elapsedNs());

  final String title;
  final String unit;

  @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
  private final ToDoubleFunction<Sample> reader;

  Metric(String title, String unit, ToDoubleFunction<Sample> reader) {
    this.title = title;
    this.unit = unit;
    this.reader = reader;
  }

  double of(Sample sample) {
    return reader.applyAsDouble(sample);
  }
}
