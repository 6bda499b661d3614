package io.reactorrdma.verbs.shm.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ArmSequenceTest {
  private final ArmSequence armings = new ArmSequence();

  @Test
  void oneArmingOfOneProcessGetsOneWakeUp() {
    int arming = ArmSequence.next();

    assertThat(armings.needsWakeUp(7, arming)).isTrue();
    assertThat(armings.needsWakeUp(7, arming)).isFalse();
    assertThat(armings.needsWakeUp(7 + 16, arming)).isTrue();
    assertThat(armings.needsWakeUp(7, ArmSequence.next())).isTrue();
  }

  @Test
  void aQueuePairThatIsNotScannedIsAlwaysWokenAndOneThatIsAwakeNever() {
    for (int i = 0; i < 2; i++) {
      assertThat(armings.needsWakeUp(7, ArmSequence.UNWATCHED)).isTrue();
      assertThat(armings.needsWakeUp(7, ArmSequence.AWAKE)).isFalse();
    }
  }
}
