package io.reactorrdma.connection.internal.polling;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** On a virtual clock. */
class YielderTest {
  private static final long SPIN_NS = 200_000;

  private long nowNs;
  private long yieldNs = 300;
  private long yieldedNs;
  private final Yielder yielder =
      new Yielder(
          () -> nowNs,
          () -> {
            nowNs += yieldNs;
            yieldedNs += yieldNs;
          });

  private void spinFor(long waitNs) {
    yielder.begin(nowNs, SPIN_NS);
    for (long endNs = nowNs + waitNs; nowNs < endNs; nowNs += 500) {
      yielder.offer();
    }
  }

  @Test
  void aShortWaitMakesNoSystemCallUnlessAnotherThreadWantedTheCore() {
    spinFor(20_000);
    assertThat(yieldedNs).isPositive();
    yieldedNs = 0;
    spinFor(3_000);
    assertThat(yieldedNs).isZero();

    yieldNs = 5_000;
    spinFor(20_000);
    yieldedNs = 0;
    spinFor(3_000);
    assertThat(yieldedNs).isEqualTo(5_000);
  }

  @Test
  void aBusyThreadIsGivenAboutATenthOfTheTimeAndYieldingReturnsWhenItLeaves() {
    yieldNs = 3_000_000;
    while (nowNs < 10_000_000_000L) {
      spinFor(20_000);
    }
    assertThat((double) yieldedNs / nowNs).isBetween(0.09, 0.12);
    while (yielder.mayYield(nowNs)) {
      spinFor(20_000);
    }
    assertThat(yielder.begin(nowNs, SPIN_NS)).isEqualTo(SPIN_NS / 4);

    nowNs += 100_000_000;
    assertThat(yielder.begin(nowNs, SPIN_NS)).isEqualTo(SPIN_NS);
  }
}
