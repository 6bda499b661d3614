package io.reactorrdma.benchmarks;

import com.google.gson.GsonBuilder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The outcome of one benchmark: for the terminal, for the docs and for programs. */
record Report(String name, String machine, Plan plan, Lineup lineup) {
  static final String MARKDOWN_HEAD =
      """
      | Benchmark | Work | Figure | Ours | Beside | Ratio (range) | Target | Processor time of both ends, µs/op |
      |---|---|---|---|---|---|---|---|
      """;

  String toText() {
    StringBuilder text = new StringBuilder("Median of the rounds (least to most):\n");
    for (Contender contender : lineup.contenders()) {
      text.append(contender.label());
      text.append(contender.messageBytes == 0 ? "" : ", " + Chart.size(contender.messageBytes))
          .append('\n');
      figures(contender)
          .forEach(
              (metric, spread) ->
                  text.append(
                      "  %-15s %s%n".formatted(metric.title, spread.describe(metric.unit))));
    }
    for (Comparison row : lineup.comparisons()) {
      Contender peer = row.peer();
      text.append(
          "%s, %s: %s%s: %s; target %s%n"
              .formatted(
                  row.work(),
                  row.metric().title,
                  row.ours().fabric,
                  peer == null ? "" : " beside " + peer.label(),
                  row.describeResult(),
                  row.describeTarget()));
    }
    return text.toString();
  }

  /** Returns the rows that go under {@link #MARKDOWN_HEAD}. */
  String toMarkdown() {
    StringBuilder rows = new StringBuilder();
    for (Comparison row : lineup.comparisons()) {
      Metric metric = row.metric();
      Contender peer = row.peer();
      List<String> cells =
          List.of(
              "`" + name + "`",
              row.work(),
              metric.title + ", " + metric.unit.replaceFirst("^us", "µs"),
              median(row.ours(), metric) + " (" + row.ours().fabric + ")",
              peer == null ? "" : median(peer, metric) + " (" + peer.label() + ")",
              peer == null ? "" : row.describeResult(),
              row.describeTarget(),
              processorTime(row.ours()) + (peer == null ? "" : " beside " + processorTime(peer)));
      rows.append("| ").append(String.join(" | ", cells)).append(" |\n");
    }
    return rows.toString();
  }

  String toJson() {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("benchmark", name);
    json.put("machine", machine);
    json.put("plan", plan);
    json.put("contenders", lineup.contenders().stream().map(Report::json).toList());
    json.put("comparisons", lineup.comparisons().stream().map(Report::json).toList());
    return new GsonBuilder().setPrettyPrinting().create().toJson(json) + "\n";
  }

  private static String processorTime(Contender contender) {
    Spread time = contender.spread(Sample::processorUs);
    return time.exists() ? Spread.format(time.median()) : "not measured";
  }

  private static String median(Contender contender, Metric metric) {
    return Spread.format(contender.spread(metric::of).median());
  }

  private static Map<Metric, Spread> figures(Contender contender) {
    Map<Metric, Spread> figures = new LinkedHashMap<>();
    for (Metric metric : Metric.values()) {
      Spread spread = contender.spread(metric::of);
      if (spread.exists()) {
        figures.put(metric, spread);
      }
    }
    return figures;
  }

  private static Map<String, Object> json(Contender contender) {
    List<Object> figures = new ArrayList<>();
    figures(contender)
        .forEach(
            (metric, spread) -> {
              Map<String, Object> figure = new LinkedHashMap<>();
              figure.put("figure", metric.title);
              figure.put("unit", metric.unit);
              figure.put("value", spread);
              figures.add(figure);
            });
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("name", contender.name);
    json.put("fabric", contender.fabric);
    if (contender.messageBytes > 0) {
      json.put("messageBytes", contender.messageBytes);
    }
    json.put("figures", figures);
    json.put("rounds", contender.samples);
    return json;
  }

  private static Map<String, Object> json(Comparison row) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("work", row.work());
    json.put("figure", row.metric().title);
    json.put("ours", row.ours().label());
    if (row.peer() != null) {
      json.put("peer", row.peer().label());
    }
    json.put("kind", row.kind());
    json.put("result", row.result());
    if (row.hasTarget()) {
      json.put("target", row.bound());
      json.put("met", row.isMet());
    }
    return json;
  }
}
