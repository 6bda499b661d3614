package io.reactorrdma.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Memlock;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Devices;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The figures are for a kernel with pages of 4 KiB. */
class MemlockCheckTest {
  private static final long LIMIT = 8 << 20;
  private static final RdmaSettings DEFAULTS = RdmaSettings.defaults();

  private static MemlockCheck withNoDevice(long limit, RdmaSettings settings) {
    return new MemlockCheck(limit, settings, List.of());
  }

  @Test
  void aCardsQueuesAreCountedAndAreSmallWhereMemlockIs() {
    assertThat(new MemlockCheck(LIMIT, DEFAULTS, List.of(Devices.CARD)).check().detail())
        .isEqualTo(
            "8192 KiB allows at most 26 connections with default settings, at 312 KiB each (260 of buffers, and about 52 of the card's queues)");
    assertThat(new MemlockCheck(1 << 30, DEFAULTS, List.of(Devices.CARD)).check().detail())
        .endsWith("at 516 KiB each (292 of buffers, and about 224 of the card's queues)");
  }

  @Test
  void theSoftLimitIsRead() {
    assertThat(MemlockCheck.softLimit("Max locked memory     8388608     16777216     bytes"))
        .isEqualTo(LIMIT);
    assertThat(MemlockCheck.softLimit("Max locked memory     unlimited   unlimited    bytes"))
        .isEqualTo(MemlockCheck.UNLIMITED);
  }

  @Test
  void theLimitIsTurnedIntoConnections() {
    Check check = withNoDevice(LIMIT, DEFAULTS).check();
    assertThat(check.detail())
        .isEqualTo("8192 KiB allows at most 31 connections with default settings, at 260 KiB each");
    assertThat(check.status()).isEqualTo(Status.WARN);
    assertThat(check.fix()).contains("ulimit -l");
    assertThat(withNoDevice(65_536, DEFAULTS).check().status()).isEqualTo(Status.FAIL);
    assertThat(withNoDevice(MemlockCheck.UNLIMITED, DEFAULTS).figures())
        .isEqualTo(new Memlock(null, null));
  }

  @Test
  void theCountFollowsTheWindowAndSharedMode() {
    assertThat(withNoDevice(LIMIT, DEFAULTS.withWindowMemory(32 << 10)).check())
        .isEqualTo(
            new Check(
                "memlock",
                Status.OK,
                "8192 KiB allows at most 227 connections with these settings, at 36 KiB each",
                null));
    assertThat(withNoDevice(LIMIT, DEFAULTS.withSharedPool(1 << 20)).figures())
        .isEqualTo(new Memlock(LIMIT, 64L));
  }

  @Test
  void theLowerOfMemlockAndTheBudgetCounts() {
    MemlockCheck low = withNoDevice(LIMIT, DEFAULTS.withPinnedBudget(1 << 20));
    assertThat(low.figures()).isEqualTo(new Memlock(LIMIT, 3L));
    assertThat(low.check().fix()).contains("pinnedBudget");
    assertThat(withNoDevice(LIMIT, DEFAULTS.withPinnedBudget(1 << 30)).figures())
        .isEqualTo(new Memlock(LIMIT, 31L));
  }
}
