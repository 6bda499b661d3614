package io.reactorrdma.verbs.shm;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class NapsTest {
  private final Naps naps = new Naps();

  @Test
  void oneNapOfOneProcessGetsOneWakeUp() {
    int nap = Naps.next();

    assertThat(naps.needsWakeUp(7, nap)).isTrue();
    assertThat(naps.needsWakeUp(7, nap)).isFalse();
    assertThat(naps.needsWakeUp(7 + 16, nap)).isTrue();
    assertThat(naps.needsWakeUp(7, Naps.next())).isTrue();
  }

  @Test
  void aQueuePairThatIsNotScannedIsAlwaysWokenAndOneThatIsAwakeNever() {
    for (int i = 0; i < 2; i++) {
      assertThat(naps.needsWakeUp(7, Naps.UNWATCHED)).isTrue();
      assertThat(naps.needsWakeUp(7, Naps.AWAKE)).isFalse();
    }
  }
}
