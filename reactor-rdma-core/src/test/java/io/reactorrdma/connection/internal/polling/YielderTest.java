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
      yielder.offer(nowNs);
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

  private void spinUntil(long endNs) {
    while (nowNs < endNs) {
      spinFor(20_000);
    }
  }

  @Test
  void aBusyThreadIsGivenUnderOnePercentOfTheTimeAndSpinningReturnsWhenItLeaves() {
    yieldNs = 3_000_000;
    spinUntil(10_000_000_000L);
    assertThat((double) yieldedNs / nowNs).isBetween(0.001, 0.01);
    assertThat(yielder.begin(nowNs, SPIN_NS)).as("a spin that never yields").isEqualTo(4_000);

    yieldNs = 300;
    spinUntil(11_000_000_000L);
    assertThat(yielder.begin(nowNs, SPIN_NS)).isEqualTo(SPIN_NS);
  }

  private void stall(long stallNs) {
    yielder.begin(nowNs, SPIN_NS);
    nowNs += stallNs;
    yielder.offer(nowNs - stallNs);
  }

  private long heldBackNs() {
    long startNs = nowNs;
    while (!yielder.mayYield(nowNs)) {
      nowNs += 1_000_000;
    }
    return nowNs - startNs;
  }

  @Test
  void aSpentQuotaStopsTheSpinningThoughNoYieldWasLong() {
    stall(50_000_000);
    heldBackNs();
    for (int period = 0; period < 2; period++) {
      nowNs += 50_000_000;
      stall(50_000_000);
      assertThat(heldBackNs()).isEqualTo(period == 0 ? 200_000_000 : 800_000_000);
    }
  }

  @Test
  void stallsThatComeAloneCostNoMoreThanTheyTookOnceACrowdHasLeft() {
    yieldNs = 3_000_000;
    spinUntil(3_000_000_000L);
    long heldNs = heldBackNs();

    for (int collection = 0; collection < 5; collection++) {
      nowNs += 200_000_000;
      stall(2_000_000);
      heldNs = heldBackNs();
    }

    assertThat(heldNs).isEqualTo(2_000_000);
  }
}
