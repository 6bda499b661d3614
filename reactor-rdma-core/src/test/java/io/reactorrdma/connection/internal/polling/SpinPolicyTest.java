package io.reactorrdma.connection.internal.polling;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SpinPolicyTest {
  private final SpinPolicy policy = new SpinPolicy();

  private int spinsInFruitlessWaits(int waits) {
    int spins = 0;
    for (int i = 0; i < waits; i++) {
      if (policy.shouldSpin()) {
        spins++;
        policy.missed();
      }
    }
    return spins;
  }

  @Test
  void spinsThatNeverPayBecomeRareButNeverStop() {
    spinsInFruitlessWaits(20_000);

    assertThat(spinsInFruitlessWaits(10_000)).isBetween(30, 50);
  }

  @Test
  void aSpinThatPaysBringsSpinningBack() {
    spinsInFruitlessWaits(1000);
    while (!policy.shouldSpin()) {}

    policy.hit();

    assertThat(spinsInFruitlessWaits(4)).isEqualTo(4);
  }

  @Test
  void pausesBetweenRequestsDoNotStopTheSpinForEachReply() {
    for (int i = 0; i < 1000; i++) {
      assertThat(spinsInFruitlessWaits(1)).isOne();
      assertThat(policy.shouldSpin()).isTrue();
      policy.hit();
    }
  }
}
