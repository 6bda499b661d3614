package io.reactorrdma.verbs.shm.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CopyChoiceTest {
  private static final int COPIES = 100_000;

  private final CopyChoice choice = new CopyChoice();

  private double streamedShare(long ordinaryNs, long streamingNs) {
    int streamed = 0;
    for (int i = 0; i < COPIES; i++) {
      streamed += choice.streams() ? 1 : 0;
      choice.copied(256 * 1024, choice.streams() ? streamingNs : ordinaryNs);
    }
    return (double) streamed / COPIES;
  }

  @Test
  void itFollowsTheQuickerCopyAsTheEndsMoveBetweenCores() {
    assertThat(streamedShare(10_000, 17_000)).isLessThan(0.05);
    assertThat(streamedShare(50_000, 17_000)).isGreaterThan(0.95);
    assertThat(streamedShare(10_000, 17_000)).isLessThan(0.05);
  }
}
