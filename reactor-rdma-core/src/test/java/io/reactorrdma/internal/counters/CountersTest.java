package io.reactorrdma.internal.counters;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.verbs.CompletionStatus;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class CountersTest {
  @Test
  void aThreadThatHasEndedKeepsItsCountsAndPassesItsTallyOn() throws InterruptedException {
    Counters counters = new Counters();
    Set<Counters.Tally> tallies = ConcurrentHashMap.newKeySet();

    for (int i = 0; i < 5; i++) {
      Thread thread =
          new Thread(
              () -> {
                tallies.add(counters.mine());
                counters.mine().add(Count.SENDS, 2);
                counters.mine().add(CompletionStatus.FLUSHED);
              });
      thread.start();
      thread.join();
    }

    assertThat(tallies).hasSize(1);
    assertThat(counters.total(Count.SENDS)).isEqualTo(10);
    assertThat(counters.total(CompletionStatus.FLUSHED)).isEqualTo(5);
    assertThat(counters.total(CompletionStatus.SUCCESS)).isZero();
  }
}
