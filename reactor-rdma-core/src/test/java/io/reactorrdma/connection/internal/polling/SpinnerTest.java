package io.reactorrdma.connection.internal.polling;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

/** On a virtual clock, which each reading moves on by 100 ns. */
class SpinnerTest {
  private static final long SPIN_NS = 200_000;
  private static final long MS = 1_000_000;

  private long nowNs;
  private long yieldNs = 300;
  private long yields;
  private long spunNs;
  private final Spinner spinner =
      new Spinner(
          () -> nowNs += 100,
          () -> {
            nowNs += yieldNs;
            yields++;
          });

  /** Waits for work that comes after this long, and returns whether it found the thread awake. */
  private boolean await(long waitNs) {
    long startNs = nowNs;
    spinner.begin(nowNs, SPIN_NS);
    while (spinner.isSpinning() && nowNs < startNs + waitNs) {
      spinner.pause(nowNs);
    }
    spunNs += nowNs - startNs;
    nowNs = Math.max(nowNs, startNs + waitNs);
    boolean awake = spinner.isSpinning();
    spinner.found();
    return awake;
  }

  /** Returns the share of that time that went into spinning and yielding. */
  private double awaitAgainAndAgain(long waitNs, long forNs) {
    spunNs = 0;
    for (long endNs = nowNs + forNs; nowNs < endNs; ) {
      await(waitNs);
    }
    return (double) spunNs / forNs;
  }

  private void stall(long stallNs) {
    spinner.begin(nowNs, SPIN_NS);
    nowNs += stallNs;
    spinner.pause(nowNs - stallNs);
  }

  @Test
  void yieldsThatNobodyTakesStopAndOneThatIsTakenComesAtOnceNextTime() {
    awaitAgainAndAgain(20_000, MS);
    yields = 0;
    awaitAgainAndAgain(20_000, MS);
    assertThat(yields).isZero();

    yieldNs = 20_000;
    await(40_000);
    yields = 0;
    await(500);
    assertThat(yields).isOne();
  }

  @Test
  void sparseWorkIsWaitedForAsleepAndDenseWorkSoonAwakeAgain() {
    awaitAgainAndAgain(20_000, 100 * MS);
    awaitAgainAndAgain(MS, 500 * MS);
    assertThat(awaitAgainAndAgain(MS, 2000 * MS)).isBetween(0.0005, 0.002);

    awaitAgainAndAgain(20_000, 210 * MS);
    assertThat(await(20_000)).isTrue();
  }

  @Test
  void aBusyThreadIsGivenUnderOnePercentOfTheTimeAndSpinningReturnsWhenItLeaves() {
    yieldNs = 3 * MS;
    assertThat(awaitAgainAndAgain(20_000, 10_000 * MS)).isBetween(0.001, 0.01);

    yieldNs = 300;
    awaitAgainAndAgain(20_000, 1010 * MS);
    assertThat(await(20_000)).isTrue();
  }

  @Test
  void aSpentQuotaStopsTheSpinningThoughNoYieldWasLong() {
    for (long heldMs : new long[] {50, 200, 800, 1000, 1000}) {
      awaitAgainAndAgain(20_000, 10 * MS);
      stall(50 * MS);
      long startNs = nowNs;
      while (!await(20_000)) {}
      assertThat((nowNs - startNs) / MS).isEqualTo(heldMs);
    }
  }

  @Test
  void collectionsThatComeNowAndThenDoNotStopASpinningThatPays() {
    for (int collection = 0; collection < 5; collection++) {
      awaitAgainAndAgain(20_000, 50 * MS);
      stall(10 * MS);
      assertThat(await(20_000)).isTrue();
    }
  }

  @Test
  void onAnyMixOfWaitsTheLossStaysWithinTheGainAndAFewPercentOfTheTime() {
    Random random = new Random(1);
    for (int mix = 0; mix < 20; mix++) {
      double lateShare = random.nextDouble();
      long startNs = nowNs;
      long netLossNs = 0;
      while (nowNs < startNs + 500 * MS) {
        spunNs = 0;
        boolean awake = await(random.nextDouble() < lateShare ? MS : 1 + random.nextInt(30_000));
        netLossNs += awake ? -10_000 : spunNs;
      }
      assertThat(netLossNs).as("mix %d", mix).isLessThan(16 * MS + 10 * MS);
    }
  }
}
