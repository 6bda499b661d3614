package io.reactorrdma.channel.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WritePacerTest {
  private static final int VALKEY_WINDOW = 1 << 20;
  private static final long MS = 1_000_000;

  private final WritePacer pacer = new WritePacer();

  /** Writes without a pause, and returns the time at which this many immediates have gone. */
  private long timeOf(int immediates) {
    long nowNs = 0;
    for (int i = 0; i < immediates; i++) {
      nowNs += pacer.isPacing() ? pacer.waitNs(10, VALKEY_WINDOW, nowNs) : 0;
      pacer.sent();
      pacer.sentAt(nowNs);
    }
    return nowNs;
  }

  @Test
  void theFirstWritesNeverWait() {
    assertThat(timeOf(256)).isZero();
  }

  @Test
  void valkeysReceivesLastTwelveSecondsWithRoomForAWindowOfLargeWrites() {
    assertThat(timeOf(1024 - 256)).isBetween(12_000 * MS, 13_000 * MS);
  }

  @Test
  void aLargeWriteALateOneAndAWordFromThePeerEachEndTheWait() {
    long nowNs = timeOf(1000);

    assertThat(pacer.waitNs(4095, VALKEY_WINDOW, nowNs)).isEqualTo(32 * MS);
    assertThat(pacer.waitNs(4096, VALKEY_WINDOW, nowNs)).isZero();
    assertThat(pacer.waitNs(1, VALKEY_WINDOW, nowNs + 32 * MS)).isZero();
    pacer.heard();
    assertThat(pacer.isPacing()).isFalse();
  }
}
