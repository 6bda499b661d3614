package io.reactorrdma.channel.internal.move;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaceTest {
  private final Pace pace = new Pace(0);
  private long nowNs;

  /** Sends at a steady rate, and returns the ms until a move is due, or -1 after ten minutes. */
  private long msUntilMove(int gapMs, int bytes) {
    for (long ms = gapMs; ms < 600_000; ms += gapMs) {
      nowNs += MILLISECONDS.toNanos(gapMs);
      if (pace.count(bytes) && pace.shouldMove(nowNs)) {
        return ms;
      }
    }
    return -1;
  }

  @Test
  void aYoungConnectionStaysHoweverBusy() {
    assertThat(msUntilMove(1, 1 << 20)).isEqualTo(100);
  }

  @Test
  void aTrickleStaysAndASubscriptionOfTenMessagesASecondMoves() {
    assertThat(msUntilMove(200, 10)).isEqualTo(-1);
    assertThat(msUntilMove(100, 10)).isLessThanOrEqualTo(6400).isPositive();
  }

  @ParameterizedTest
  @CsvSource({"false, 1", "true, 0"})
  void aLinkThatKeepsFailingIsTriedEverMoreRarelyUntilItHasHeld(boolean hasSpare, long first) {
    List<Long> seconds = new ArrayList<>();
    for (int lastedSeconds : new int[] {1, 1, 1, 1, 1, 1, 1, 1, 60}) {
      pace.onMoved(nowNs);
      nowNs += MILLISECONDS.toNanos(1000L * lastedSeconds);
      pace.onFailed(nowNs, hasSpare);
      seconds.add(msUntilMove(1, 1 << 20) / 1000);
    }

    assertThat(seconds).containsExactly(first, 2L, 4L, 8L, 16L, 32L, 60L, 60L, first);
  }

  @Test
  void anAbsentFabricIsLookedForAtLeastEveryTenSeconds() {
    List<Long> seconds = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      pace.onMissed(nowNs);
      seconds.add(msUntilMove(1, 1 << 20) / 1000);
    }

    assertThat(seconds).containsExactly(1L, 2L, 4L, 8L, 10L, 10L);
  }

  @Test
  void aLegIsIdleTenSecondsAfterItsLastBytes() {
    pace.onMoved(0);
    do {
      nowNs += MILLISECONDS.toNanos(500);
      if (nowNs == MILLISECONDS.toNanos(7000)) {
        pace.count(1);
      }
      pace.sample(nowNs);
    } while (!pace.isIdle(nowNs));

    assertThat(NANOSECONDS.toSeconds(nowNs)).isEqualTo(17);
  }
}
