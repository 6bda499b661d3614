package io.reactorrdma.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class WarmUpTest {
  private final StringBuilder turns = new StringBuilder();

  private WarmUp compiling(String name, long... millisInEachSlice) {
    PrimitiveIterator.OfLong slices = LongStream.of(millisInEachSlice).iterator();
    AtomicLong cpuNs = new AtomicLong();
    Contender.Trial trial =
        millis -> {
          turns.append(name);
          cpuNs.addAndGet(slices.nextLong() * 1_000_000);
          return new Sample(1, millis);
        };
    return new WarmUp(new Contender(name, "TCP", trial), cpuNs::get);
  }

  @Test
  void eachTakesTurnsUntilTwoSlicesInARowAreQuietOrItsTimeIsUp()
      throws IOException, InterruptedException {
    List<WarmUp> all =
        List.of(
            compiling("a", 0, 0),
            compiling("b", 400, 0, 30, 24, 0),
            compiling("c", 400, 400, 400, 400, 400, 0));

    WarmUp.inTurn(all, 2800);

    assertThat(turns).hasToString("abcabcbcbcbcc");
    assertThat(all)
        .map(WarmUp::toString)
        .containsExactly(
            "a, TCP: warm after 1.0 s",
            "b, TCP: warm after 2.5 s",
            "c, TCP: still compiling after 2.8 s");
  }
}
