package io.reactorrdma.benchmarks;

import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;

/** What one contender did in one round. Its fields are written as JSON. */
final class Sample {
  final long operations;
  final long elapsedNs;
  private final Map<Metric, Double> figures = new EnumMap<>(Metric.class);
  private final Map<Double, Double> latencyUs = new TreeMap<>();

  Sample(long operations, long elapsedNs) {
    this.operations = operations;
    this.elapsedNs = elapsedNs;
    if (operations > 0) {
      with(Metric.RATE, operations * 1e9 / elapsedNs);
    }
  }

  /** Adds a figure, unless it is not a finite number. */
  Sample with(Metric metric, double value) {
    if (Double.isFinite(value)) {
      figures.put(metric, value);
    }
    return this;
  }

  Sample withServerCpu(long ns) {
    return with(Metric.SERVER_CPU, ns / 1e3 / operations)
        .with(Metric.SERVER_LOAD, 100.0 * ns / elapsedNs);
  }

  Sample withClientCpu(long ns) {
    return with(Metric.CLIENT_CPU, ns / 1e3 / operations)
        .with(Metric.CLIENT_LOAD, 100.0 * ns / elapsedNs);
  }

  Sample withBytesPerOperation(int size) {
    return with(Metric.BANDWIDTH, figure(Metric.RATE) * size / (1 << 20));
  }

  Sample withLatency(double percentile, double us) {
    latencyUs.put(percentile, us);
    return with(Metric.P50, percentileUs(50))
        .with(Metric.P99, percentileUs(99))
        .with(Metric.P999, percentileUs(99.9));
  }

  double figure(Metric metric) {
    return figures.getOrDefault(metric, Double.NaN);
  }

  /** Returns the processor time for an operation, in the client and its server if it has one. */
  double processorUs() {
    return figure(Metric.CLIENT_CPU) + figures.getOrDefault(Metric.SERVER_CPU, 0.0);
  }

  double percentileUs(double percentile) {
    return latencyUs.getOrDefault(percentile, Double.NaN);
  }
}
