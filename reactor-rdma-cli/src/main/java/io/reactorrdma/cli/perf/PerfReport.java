package io.reactorrdma.cli.perf;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** The outcome of a run of {@code perf}: for people, as a row of a sweep's table, and as JSON. */
record PerfReport(
    PerfRun run, String provider, String fabric, double seconds, @Nullable String error) {
  /** Returns why the run did not succeed, or null if it did. */
  @Nullable String failure() {
    long mismatches = run.mismatches.sum();
    return error != null || mismatches == 0
        ? error
        : "The data differs in %d operations; check the device, its driver and the link"
            .formatted(mismatches);
  }

  /** Returns the fields with which every JSON object of {@code perf} begins. */
  static Map<String, @Nullable Object> outcome(@Nullable String failure) {
    Map<String, @Nullable Object> json = new LinkedHashMap<>();
    json.put("ok", failure == null);
    json.put("error", failure);
    return json;
  }

  Map<String, @Nullable Object> toJson() {
    Map<String, @Nullable Object> json = outcome(failure());
    json.put("provider", provider);
    json.put("fabric", fabric);
    json.put("op", run.plan.op().toString());
    json.put("size", run.plan.size());
    json.put("count", run.options.duration == null ? run.options.count : null);
    json.put("warmUpOperations", run.unmeasured.sum());
    json.put("connections", run.options.connections);
    json.put("depth", run.plan.depth());
    json.put("verified", run.plan.verify());
    json.put("completed", run.completed());
    json.put("mismatches", run.mismatches.sum());
    json.put("seconds", seconds);
    json.put("operationsPerSecond", rate());
    json.put("bytesPerSecond", rate() * run.plan.size());
    json.put("setupMicros", setUp());
    json.put("latencyMicros", latencies());
    return json;
  }

  String toText() {
    String total = run.options.duration == null ? " of " + run.total() : "";
    String verdict =
        run.plan.verify() ? "verified: " + run.mismatches.sum() + " differ" : "not verified";
    return title(" of " + run.plan.size() + " bytes")
        + format("%nCompleted  %d%s in %.3f s, %s", run.completed(), total, seconds, verdict)
        + format("%nRate       %.0f op/s over %s", rate(), fabric)
        + format("%nBandwidth  %.2f MiB/s over %s", mibPerSecond(), fabric)
        + table("Set-up", setUp())
        + table("Latency", latencies());
  }

  String toRow(boolean withHeading) {
    String heading =
        format("%s%n%10s %12s %12s %12s", title(""), "bytes", "operations", "op/s", "MiB/s")
            + format(" %10s %10s %10s%n", "p50 us", "p99 us", "max us");
    Map<String, Double> us = micros(run.completion);
    return (withHeading ? heading : "")
        + format(
            "%10d %12d %12.0f %12.2f", run.plan.size(), run.completed(), rate(), mibPerSecond())
        + format(" %10.2f %10.2f %10.2f", us.get("p50"), us.get("p99"), us.get("max"));
  }

  private double rate() {
    return run.completed() / seconds;
  }

  private double mibPerSecond() {
    return rate() * run.plan.size() / (1 << 20);
  }

  private Map<String, Map<String, Double>> setUp() {
    Map<String, Map<String, Double>> steps = new LinkedHashMap<>();
    run.setUp.forEach((name, histogram) -> steps.put(name, micros(histogram)));
    return steps;
  }

  private Map<String, Map<String, Double>> latencies() {
    Map<String, Map<String, Double>> kinds = new LinkedHashMap<>();
    kinds.put("submit", micros(run.submit));
    kinds.put("completion", micros(run.completion));
    return kinds;
  }

  private static Map<String, Double> micros(Histogram nanos) {
    Map<String, Double> figures = new LinkedHashMap<>();
    figures.put("min", nanos.getMinValue() / 1e3);
    for (String percentile : List.of("50", "90", "99", "99.9")) {
      figures.put(
          "p" + percentile, nanos.getValueAtPercentile(Double.parseDouble(percentile)) / 1e3);
    }
    figures.put("max", nanos.getMaxValue() / 1e3);
    return figures;
  }

  private String title(String size) {
    return format("%s%s over %s (%s)", run.plan.op(), size, fabric, provider)
        + format(": connections %d, depth %d", run.options.connections, run.plan.depth());
  }

  private String table(String title, Map<String, Map<String, Double>> rows) {
    StringBuilder text =
        new StringBuilder(format("%n%n%s over %s, in microseconds%n%12s", title, fabric, ""));
    micros(run.submit).keySet().forEach(column -> text.append(format(" %10s", column)));
    rows.forEach(
        (name, figures) -> {
          text.append(format("%n  %-10s", name));
          figures.values().forEach(value -> text.append(format(" %10.1f", value)));
        });
    return text.toString();
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are no dependency.
  private static String format(String form, @Nullable Object... values) {
    return String.format(Locale.ROOT, form, values);
  }
}
