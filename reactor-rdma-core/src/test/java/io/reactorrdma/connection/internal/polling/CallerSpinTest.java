package io.reactorrdma.connection.internal.polling;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** On a virtual clock, which each reading moves on by a microsecond. */
class CallerSpinTest {
  private long nowNs;
  private final CallerSpin spin = new CallerSpin(50_000, () -> nowNs += 1_000);

  /** Returns whether the reply came before the spin ended. */
  private boolean awaitReplyAfter(long delayNs) {
    long dueNs = nowNs + delayNs;
    spin.await(() -> nowNs >= dueNs);
    return nowNs >= dueNs;
  }

  @Test
  void quickRepliesAreAwaitedAwakeAndSlowOnesSoonAsleep() {
    assertThat(IntStream.range(0, 1000).allMatch(i -> awaitReplyAfter(20_000))).isTrue();

    IntStream.range(0, 20_000).forEach(i -> awaitReplyAfter(1_000_000));
    long beforeNs = nowNs;
    assertThat(IntStream.range(0, 1000).noneMatch(i -> awaitReplyAfter(1_000_000))).isTrue();
    assertThat(nowNs - beforeNs).as("time spun in 1,000 waits").isLessThan(2_000_000);
  }

  @Test
  void aSecondCallerDoesNotSpinBesideTheFirst() {
    long startNs = nowNs;
    spin.await(
        () -> {
          if (nowNs > startNs) {
            assertThat(awaitReplyAfter(5_000)).isFalse();
          }
          return nowNs > startNs;
        });
    assertThat(awaitReplyAfter(5_000)).isTrue();
  }
}
