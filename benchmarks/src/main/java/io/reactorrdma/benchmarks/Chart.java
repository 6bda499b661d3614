package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.Rounds;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Draws latency by percentile, or bandwidth by size, as SVG with both axes logarithmic. */
final class Chart {
  private static final List<String> COLOURS =
      List.of("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000", "#999");
  private static final int LEFT = 70;
  private static final int RIGHT = 730;
  private static final int TOP = 40;
  private static final int BOTTOM = 340;
  private static final int LINE_HEIGHT = 20;

  private final StringBuilder svg = new StringBuilder();

  /** The labels of the horizontal axis, by their place on it. */
  private final TreeMap<Double, String> ticks = new TreeMap<>();

  /** For each contender's label, its figures by their place on the horizontal axis. */
  private final Map<String, Map<Double, Double>> curves = new LinkedHashMap<>();

  private int lowestDecade;
  private int highestDecade;

  private Chart() {}

  /**
   * Returns the chart, if these contenders differ in size or have timed their operations in enough
   * detail.
   */
  static Optional<String> draw(String title, List<Contender> contenders) {
    if (contenders.stream().map(c -> c.messageBytes).filter(size -> size > 0).distinct().count()
        > 1) {
      return Optional.of(bySize(contenders).render(title + ": MiB/s by size of message"));
    }
    boolean detailed =
        contenders.stream()
            .allMatch(c -> Rounds.PERCENTILES.stream().allMatch(p -> medianUs(c, p) > 0));
    return detailed
        ? Optional.of(byPercentile(contenders).render(title + ": microseconds by percentile"))
        : Optional.empty();
  }

  /** Returns a whole number of KiB or MiB in words. */
  static String size(int bytes) {
    return bytes < 1 << 20 ? (bytes >> 10) + " KiB" : (bytes >> 20) + " MiB";
  }

  private static Chart bySize(List<Contender> contenders) {
    Chart chart = new Chart();
    for (Contender contender : contenders) {
      int log = Integer.numberOfTrailingZeros(contender.messageBytes);
      if (log % 2 == 0) {
        chart.ticks.put((double) log, size(contender.messageBytes));
      }
      chart.plot(contender, log, contender.spread(Metric.BANDWIDTH::of).median());
    }
    return chart;
  }

  private static Chart byPercentile(List<Contender> contenders) {
    Chart chart = new Chart();
    for (String percentile : List.of("0", "50", "90", "99", "99.9", "99.99")) {
      chart.ticks.put(nines(Double.parseDouble(percentile)), percentile + "%");
    }
    for (Contender contender : contenders) {
      Rounds.PERCENTILES.forEach(p -> chart.plot(contender, nines(p), medianUs(contender, p)));
    }
    return chart;
  }

  /** Each further nine takes the same width. */
  private static double nines(double percentile) {
    return -Math.log10(1 - percentile / 100);
  }

  private static double medianUs(Contender contender, double percentile) {
    return contender.spread(sample -> sample.percentileUs(percentile)).median();
  }

  private void plot(Contender contender, double place, double figure) {
    curves.computeIfAbsent(contender.label(), label -> new TreeMap<>()).put(place, figure);
  }

  private String render(String title) {
    DoubleSummaryStatistics range =
        curves.values().stream()
            .flatMap(curve -> curve.values().stream())
            .mapToDouble(Math::log10)
            .summaryStatistics();
    lowestDecade = (int) Math.floor(range.getMin());
    highestDecade = (int) Math.floor(range.getMax()) + 1;
    int height = BOTTOM + 40 + LINE_HEIGHT * curves.size();
    add("<svg xmlns='http://www.w3.org/2000/svg' width='770' height='%d'", height);
    add("  font-family='sans-serif' font-size='13'>");
    add("<rect width='100%%' height='100%%' fill='#fff'/>");
    add("<text x='%d' y='24'>%s, median of the rounds</text>", LEFT, title);
    for (int decade = lowestDecade; decade <= highestDecade; decade++) {
      double figure = Math.pow(10, decade);
      add("<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y(figure), RIGHT);
      String text = String.format(Locale.ROOT, "%,." + Math.max(0, -decade) + "f", figure);
      add("<text x='%d' y='%.1f' text-anchor='end'>%s</text>", LEFT - 8, y(figure) + 4, text);
    }
    ticks.forEach(
        (place, label) -> {
          add("<path d='M%.1f %dV%d' stroke='#ddd'/>", x(place), TOP, BOTTOM);
          add("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x(place), BOTTOM + 18, label);
        });
    int index = 0;
    for (Map.Entry<String, Map<Double, Double>> curve : curves.entrySet()) {
      curve(curve.getKey(), curve.getValue(), index++);
    }
    add("</svg>");
    return svg.toString();
  }

  private void curve(String label, Map<Double, Double> figures, int index) {
    String colour = COLOURS.get(index % COLOURS.size());
    int legendY = BOTTOM + 44 + LINE_HEIGHT * index;
    StringBuilder points = new StringBuilder();
    figures.forEach(
        (place, figure) ->
            points.append(String.format(Locale.ROOT, "%.1f,%.1f ", x(place), y(figure))));
    add("<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>", points, colour);
    add("<path d='M%d %dh24' stroke='%s' stroke-width='3'/>", LEFT, legendY - 4, colour);
    add("<text x='%d' y='%d'>%s</text>", LEFT + 32, legendY, label);
  }

  private double x(double place) {
    return LEFT
        + (RIGHT - LEFT) * (place - ticks.firstKey()) / (ticks.lastKey() - ticks.firstKey());
  }

  private double y(double figure) {
    return BOTTOM
        - (BOTTOM - TOP) * (Math.log10(figure) - lowestDecade) / (highestDecade - lowestDecade);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not a dependency.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
