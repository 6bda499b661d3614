package io.reactorrdma.benchmarks;

import java.util.Map;

/**
 * What one contender did in one round.
 *
 * @param bytes the payload carried, where bandwidth is the point; otherwise 0
 * @param latencyUs by percentile; empty if operations are not timed singly
 */
record Sample(
    long operations,
    long bytes,
    long elapsedNs,
    long serverCpuNs,
    long clientCpuNs,
    Map<Double, Double> latencyUs) {
  Sample withBytesPerOperation(int size) {
    return new Sample(
        operations, operations * size, elapsedNs, serverCpuNs, clientCpuNs, latencyUs);
  }

  double percentileUs(double percentile) {
    return latencyUs.getOrDefault(percentile, Double.NaN);
  }

  double usPerOperation(long ns) {
    return operations == 0 ? Double.NaN : ns / 1e3 / operations;
  }
}
