package io.reactorrdma.benchmarks;

import java.math.BigDecimal;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A row of the summary: one of our figures, beside a peer's if there is one, and its target.
 *
 * @param bound NaN where there is no target
 */
record Comparison(
    String work, Metric metric, Contender ours, @Nullable Contender peer, Kind kind, double bound) {
  enum Kind {
    /** Ours divided by the peer's is at least the bound. */
    HIGHER,
    /** The peer's divided by ours is at least the bound. */
    LOWER,
    /** Ours divided by the peer's is at most the bound. */
    WITHIN,
    /** Ours less the peer's is below the bound. */
    EXCEEDING,
    /** Our figure itself is below the bound. */
    UNDER
  }

  static final double NO_TARGET = Double.NaN;

  static Comparison higher(String work, Metric metric, Contender ours, Contender peer, double by) {
    return new Comparison(work, metric, ours, peer, Kind.HIGHER, by);
  }

  static Comparison lower(String work, Metric metric, Contender ours, Contender peer, double by) {
    return new Comparison(work, metric, ours, peer, Kind.LOWER, by);
  }

  static Comparison within(String work, Metric metric, Contender ours, Contender peer, double by) {
    return new Comparison(work, metric, ours, peer, Kind.WITHIN, by);
  }

  static Comparison exceeding(
      String work, Metric metric, Contender ours, Contender peer, double by) {
    return new Comparison(work, metric, ours, peer, Kind.EXCEEDING, by);
  }

  static Comparison under(String work, Metric metric, Contender ours, double limit) {
    return new Comparison(work, metric, ours, null, Kind.UNDER, limit);
  }

  /** Returns the ratio of the two figures in each round; with no peer, our figure. */
  Spread result() {
    return Spread.of(IntStream.range(0, ours.samples.size()).mapToDouble(this::inRound));
  }

  private double inRound(int round) {
    double mine = metric.of(ours.samples.get(round));
    if (peer == null) {
      return mine;
    }
    double theirs = metric.of(peer.samples.get(round));
    return kind == Kind.EXCEEDING
        ? mine - theirs
        : kind == Kind.LOWER ? theirs / mine : mine / theirs;
  }

  boolean hasTarget() {
    return !Double.isNaN(bound);
  }

  boolean isMet() {
    double median = result().median();
    return switch (kind) {
      case HIGHER, LOWER -> median >= bound;
      case WITHIN -> median <= bound;
      case EXCEEDING, UNDER -> median < bound;
    };
  }

  String describeResult() {
    return result()
        .describe(
            switch (kind) {
              case HIGHER, WITHIN -> "times";
              case LOWER -> "times lower";
              case EXCEEDING -> metric.unit + " more";
              case UNDER -> metric.unit;
            });
  }

  String describeTarget() {
    if (!hasTarget()) {
      return "none";
    }
    String limit = BigDecimal.valueOf(bound).stripTrailingZeros().toPlainString();
    String words =
        switch (kind) {
          case HIGHER, LOWER -> "at least ";
          case WITHIN -> "at most ";
          case EXCEEDING, UNDER -> "under ";
        };
    return words + limit + (isMet() ? ": met" : ": MISSED");
  }
}
