package io.reactorrdma.benchmarks;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;
import java.util.stream.DoubleStream;

/** One figure over all the rounds. */
record Spread(double median, double least, double most) {
  static Spread of(DoubleStream rounds) {
    double[] sorted = rounds.sorted().toArray();
    int count = sorted.length;
    return new Spread(
        (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0], sorted[count - 1]);
  }

  /** Rounds to three significant digits. */
  static String format(double value) {
    if (!Double.isFinite(value)) {
      return "-";
    }
    BigDecimal rounded = new BigDecimal(value).round(new MathContext(3));
    int decimals = value == 0 ? 0 : Math.max(0, 3 - rounded.precision() + rounded.scale());
    return String.format(Locale.ROOT, "%,." + decimals + "f", rounded);
  }

  boolean exists() {
    return !Double.isNaN(median);
  }

  /** Returns such as {@code 1.40 us (1.35 to 2.02)}. */
  String describe(String unit) {
    String space = unit.isEmpty() || unit.startsWith("%") ? "" : " ";
    return format(median) + space + unit + " (" + format(least) + " to " + format(most) + ")";
  }
}
