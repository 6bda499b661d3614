package io.reactorrdma.cli.perf;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** The outcome of a run of {@code perf}, for people and as JSON. */
record PerfReport(
    PerfPlan plan,
    int connections,
    String provider,
    String fabric,
    PerfTally tally,
    long elapsedNs,
    @Nullable String error) {
  /** Returns why the run did not succeed, or null if it did. */
  @Nullable String failure() {
    long mismatches = tally.mismatches.sum();
    if (error != null) {
      return error;
    } else if (mismatches > 0) {
      return "The data differs in "
          + mismatches
          + " operations; check the device, its driver and the link";
    }
    return null;
  }

  private double seconds() {
    return elapsedNs / 1e9;
  }

  double rate() {
    return tally.completed() / seconds();
  }

  private Map<String, Histogram> setUp() {
    Map<String, Histogram> steps = new LinkedHashMap<>();
    // A channel does not show its steps, so its whole set-up counts as connect.
    if (plan.op() != PerfOp.STREAM) {
      steps.put("address", tally.address);
      steps.put("route", tally.route);
    }
    steps.put("connect", tally.connect);
    return steps;
  }

  private Map<String, Histogram> latencies() {
    Map<String, Histogram> kinds = new LinkedHashMap<>();
    kinds.put("submit", tally.submit);
    kinds.put("completion", tally.completion);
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

  Map<String, Object> toJson() {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("ok", failure() == null);
    Optional.ofNullable(failure()).ifPresent(failure -> json.put("error", failure));
    json.put("provider", provider);
    json.put("fabric", fabric);
    json.put("op", plan.op().toString());
    json.put("size", plan.size());
    if (!tally.span.isTimed()) {
      json.put("count", tally.span.count());
    }
    json.put("warmUpOperations", tally.unmeasured.sum());
    json.put("connections", connections);
    json.put("depth", plan.depth());
    json.put("verified", plan.verify());
    json.put("completed", tally.completed());
    json.put("mismatches", tally.mismatches.sum());
    json.put("seconds", seconds());
    json.put("operationsPerSecond", rate());
    json.put("bytesPerSecond", rate() * plan.size());
    json.put("setupMicros", table(setUp()));
    json.put("latencyMicros", table(latencies()));
    return json;
  }

  private static Map<String, Map<String, Double>> table(Map<String, Histogram> rows) {
    Map<String, Map<String, Double>> table = new LinkedHashMap<>();
    rows.forEach((name, histogram) -> table.put(name, micros(histogram)));
    return table;
  }

  String toText() {
    StringBuilder text =
        new StringBuilder(
            String.format(
                Locale.ROOT,
                "%s of %d bytes over %s (%s): connections %d, depth %d%n"
                    + "Completed  %d%s in %.3f s, %s%nRate       %.0f op/s over %s%nBandwidth  %.2f MiB/s over %s%n",
                plan.op(),
                plan.size(),
                fabric,
                provider,
                connections,
                plan.depth(),
                tally.completed(),
                tally.span.isTimed() ? "" : " of " + tally.span.count() * connections,
                seconds(),
                plan.verify() ? "verified: " + tally.mismatches.sum() + " differ" : "not verified",
                rate(),
                fabric,
                rate() * plan.size() / (1 << 20),
                fabric));
    append(text, "Set-up", setUp());
    append(text, "Latency", latencies());
    return text.toString().stripTrailing();
  }

  private void append(StringBuilder text, String title, Map<String, Histogram> rows) {
    text.append("%n%s over %s, in microseconds%n%12s".formatted(title, fabric, ""));
    micros(tally.connect).keySet().forEach(name -> text.append(" %10s".formatted(name)));
    table(rows)
        .forEach(
            (name, figures) -> {
              text.append("%n  %-10s".formatted(name));
              figures
                  .values()
                  .forEach(value -> text.append(String.format(Locale.ROOT, " %10.1f", value)));
            });
    text.append(System.lineSeparator());
  }
}
