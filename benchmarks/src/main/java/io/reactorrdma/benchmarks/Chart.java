package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.Rounds;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Draws latency by percentile as SVG, with both axes logarithmic. */
final class Chart {
  private static final List<String> COLOURS =
      List.of("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000", "#999");
  private static final int LEFT = 70;
  private static final int RIGHT = 730;
  private static final int TOP = 40;
  private static final int BOTTOM = 340;
  private static final int LINE_HEIGHT = 20;

  private final StringBuilder svg = new StringBuilder();
  private final int lowestDecade;
  private final int highestDecade;

  private Chart(List<Contender> contenders) {
    DoubleSummaryStatistics range =
        contenders.stream()
            .flatMap(c -> Rounds.PERCENTILES.stream().map(p -> medianUs(c, p)))
            .mapToDouble(Math::log10)
            .summaryStatistics();
    lowestDecade = (int) Math.floor(range.getMin());
    highestDecade = (int) Math.floor(range.getMax()) + 1;
  }

  /** Returns the chart, if these contenders have timed their operations in enough detail. */
  static Optional<String> draw(String title, List<Contender> contenders) {
    boolean detailed =
        contenders.stream()
            .allMatch(c -> Rounds.PERCENTILES.stream().allMatch(p -> medianUs(c, p) > 0));
    return detailed
        ? Optional.of(new Chart(contenders).render(title, contenders))
        : Optional.empty();
  }

  private static double medianUs(Contender contender, double percentile) {
    return contender.spread(sample -> sample.percentileUs(percentile)).median();
  }

  private String render(String title, List<Contender> contenders) {
    int height = BOTTOM + 40 + LINE_HEIGHT * contenders.size();
    add("<svg xmlns='http://www.w3.org/2000/svg' width='770' height='%d'", height);
    add("  font-family='sans-serif' font-size='13'>");
    add("<rect width='100%%' height='100%%' fill='#fff'/>");
    add(
        "<text x='%d' y='24'>%s: microseconds by percentile, median of the rounds</text>",
        LEFT, title);
    for (int decade = lowestDecade; decade <= highestDecade; decade++) {
      double us = Math.pow(10, decade);
      add("<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y(us), RIGHT);
      String text = String.format(Locale.ROOT, "%,." + Math.max(0, -decade) + "f", us);
      add("<text x='%d' y='%.1f' text-anchor='end'>%s</text>", LEFT - 8, y(us) + 4, text);
    }
    for (String percentile : List.of("0", "50", "90", "99", "99.9", "99.99")) {
      double x = x(Double.parseDouble(percentile));
      add("<path d='M%.1f %dV%d' stroke='#ddd'/>", x, TOP, BOTTOM);
      add("<text x='%.1f' y='%d' text-anchor='middle'>%s%%</text>", x, BOTTOM + 18, percentile);
    }
    for (int i = 0; i < contenders.size(); i++) {
      curve(contenders.get(i), COLOURS.get(i % COLOURS.size()), BOTTOM + 44 + LINE_HEIGHT * i);
    }
    add("</svg>");
    return svg.toString();
  }

  private void curve(Contender contender, String colour, int legendY) {
    StringBuilder points = new StringBuilder();
    for (double p : Rounds.PERCENTILES) {
      points.append(String.format(Locale.ROOT, "%.1f,%.1f ", x(p), y(medianUs(contender, p))));
    }
    add("<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>", points, colour);
    add("<path d='M%d %dh24' stroke='%s' stroke-width='3'/>", LEFT, legendY - 4, colour);
    add("<text x='%d' y='%d'>%s</text>", LEFT + 32, legendY, contender.label());
  }

  /** Each further nine takes the same width. */
  private static double x(double percentile) {
    return LEFT + (RIGHT - LEFT) * -Math.log10(1 - percentile / 100) / 4;
  }

  private double y(double us) {
    return BOTTOM
        - (BOTTOM - TOP) * (Math.log10(us) - lowestDecade) / (highestDecade - lowestDecade);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not a dependency.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
