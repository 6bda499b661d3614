package io.reactorrdma.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LineupTest {
  private final List<String> runs = new ArrayList<>();

  @Test
  void sidesWarmUpUncountedAndThenAlternate() throws Exception {
    Contender ours = scripted("a", 1, 1, 1, 1, 10, 20, 30);
    Contender peer = scripted("b", 1, 1, 1, 1, 10, 10, 10);
    Comparison row = Comparison.higher("work", Metric.RATE, ours, peer, 2);
    new Lineup(List.of(row)).run(new Plan(3, 8, 5));
    assertThat(String.join(" ", runs)).isEqualTo("a2 b2 a2 b2 a2 b2 a2 b2 a5 b5 b5 a5 a5 b5");
    assertThat(row.describeResult()).isEqualTo("2.00 times (1.00 to 3.00)");
  }

  @Test
  void eachKindOfTargetIsJudgedInItsOwnDirection() throws Exception {
    Contender ours = scripted("a", 1000);
    Contender peer = scripted("b", 4000);
    List<Comparison> rows =
        List.of(
            Comparison.higher("work", Metric.RATE, ours, peer, 0.8),
            Comparison.lower("work", Metric.RATE, ours, peer, 4),
            Comparison.within("work", Metric.RATE, ours, peer, 0.2),
            Comparison.under("work", Metric.RATE, ours, 1001),
            Comparison.lower("work", Metric.RATE, ours, peer, Comparison.NO_TARGET));
    new Lineup(rows).run(new Plan(1, 0, 5));
    assertThat(rows)
        .map(Comparison::describeTarget)
        .containsExactly(
            "at least 0.8: MISSED",
            "at least 4: met",
            "at most 0.2: MISSED",
            "under 1001: met",
            "none");
  }

  private Contender scripted(String name, long... rates) {
    PrimitiveIterator.OfLong next = LongStream.of(rates).iterator();
    return new Contender(
        name,
        "nothing",
        millis -> {
          runs.add(name + millis);
          return new Sample(next.nextLong(), 1_000_000_000);
        });
  }
}
