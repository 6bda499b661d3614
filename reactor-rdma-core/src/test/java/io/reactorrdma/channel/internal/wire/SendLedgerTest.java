package io.reactorrdma.channel.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SendLedgerTest {
  @Test
  void dataLeavesTwoSlotsForControl() {
    SendLedger ledger = new SendLedger(4, 100);
    ledger.add(1, false);
    ledger.add(1, false);
    assertThat(ledger.room()).isZero();

    ledger.add(0, false);
    assertThat(ledger.hasControlSlot()).isTrue();
    ledger.add(0, false);
    assertThat(ledger.hasControlSlot()).isFalse();
  }

  @Test
  void aPieceStopsAtTheEndOfTheRingAndAtUnconfirmedBytes() {
    SendLedger ledger = new SendLedger(16, 100);
    ledger.add(30, false);
    ledger.add(60, false);
    ledger.complete(0);
    assertThat(ledger.room()).isEqualTo(10);

    ledger.add(10, false);

    assertThat(ledger.writeOffset()).isZero();
    assertThat(ledger.room()).isEqualTo(30);
  }

  @Test
  void aCompletionFreesAllBeforeItAndAnOldOneNothing() {
    SendLedger ledger = new SendLedger(16, 100);
    IntStream.range(0, 3).forEach(i -> ledger.add(10, false));

    ledger.complete(1);
    ledger.complete(0);
    assertThat(List.of(ledger.isInFlight(1), ledger.isInFlight(2), ledger.holdsData()))
        .containsExactly(false, true, true);

    ledger.complete(2);
    assertThat(ledger.holdsData()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"4,1", "5,7", "128,131072", "100,1000"})
  void wheneverRoomRunsOutACompletionIsOnItsWay(int depth, int staging) {
    SendLedger ledger = new SendLedger(depth, staging);
    Queue<Integer> signalled = new ArrayDeque<>();
    Random random = new Random(depth);

    for (int step = 0; step < 100_000; step++) {
      if (ledger.room() == 0) {
        assertThat(signalled).isNotEmpty();
        ledger.complete(signalled.remove());
      } else {
        int tag = ledger.nextTag();
        if (ledger.add(
            random.nextInt(1 + Math.min(ledger.room(), 1 << random.nextInt(17))), false)) {
          signalled.add(tag);
        }
      }
      assertThat(ledger.awaitsCompletion()).isEqualTo(!signalled.isEmpty());
    }
  }
}
