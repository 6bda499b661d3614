package io.reactorrdma.benchmarks;

/** A figure that a sample may have. */
enum Metric {
  RATE("rate", "op/s"),
  BANDWIDTH("bandwidth", "MiB/s"),
  TIME("time", "ns/op"),
  P50("p50", "us"),
  P99("p99", "us"),
  P999("p99.9", "us"),
  SERVER_CPU("server CPU", "us/op"),
  CLIENT_CPU("client CPU", "us/op"),
  SERVER_LOAD("server load", "% of a core"),
  CLIENT_LOAD("client load", "% of a core"),
  HEAP("heap", "B/op"),
  COPIED("copied", "B/B"),
  RESIDENT("resident memory", "B/key"),
  SHARED_MEMORY("shared memory", "KiB"),
  USED_MEMORY("used_memory", "B/key"),
  LONGEST_WAIT("longest wait", "ms");

  final String title;
  final String unit;

  Metric(String title, String unit) {
    this.title = title;
    this.unit = unit;
  }

  /** Returns NaN if the sample has no such figure. */
  double of(Sample sample) {
    return sample.figure(this);
  }
}
