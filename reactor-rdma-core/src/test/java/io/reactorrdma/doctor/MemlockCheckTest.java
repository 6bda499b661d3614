package io.reactorrdma.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Memlock;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.endpoint.RdmaSettings;
import org.junit.jupiter.api.Test;

/** The figures are for a kernel with pages of 4 KiB. */
class MemlockCheckTest {
  private static final long LIMIT = 8 << 20;
  private static final RdmaSettings DEFAULTS = RdmaSettings.defaults();

  @Test
  void theSoftLimitIsRead() {
    assertThat(MemlockCheck.softLimit("Max locked memory     8388608     16777216     bytes"))
        .isEqualTo(LIMIT);
    assertThat(MemlockCheck.softLimit("Max locked memory     unlimited   unlimited    bytes"))
        .isEqualTo(MemlockCheck.UNLIMITED);
  }

  @Test
  void theLimitIsTurnedIntoConnections() {
    Check check = new MemlockCheck(LIMIT, DEFAULTS).check();
    assertThat(check.detail())
        .isEqualTo("8192 KiB allows at most 28 connections with default settings, at 292 KiB each");
    assertThat(check.status()).isEqualTo(Status.WARN);
    assertThat(check.fix()).contains("ulimit -l");
    assertThat(new MemlockCheck(65_536, DEFAULTS).check().status()).isEqualTo(Status.FAIL);
    assertThat(new MemlockCheck(MemlockCheck.UNLIMITED, DEFAULTS).figures())
        .isEqualTo(new Memlock(null, null));
  }

  @Test
  void theCountFollowsTheWindowAndSharedMode() {
    assertThat(new MemlockCheck(LIMIT, DEFAULTS.withWindowMemory(32 << 10)).check())
        .isEqualTo(
            new Check(
                "memlock",
                Status.OK,
                "8192 KiB allows at most 120 connections with these settings, at 68 KiB each",
                null));
    assertThat(new MemlockCheck(LIMIT, DEFAULTS.withSharedPool(1 << 20)).figures())
        .isEqualTo(new Memlock(LIMIT, 64L));
  }

  @Test
  void theLowerOfMemlockAndTheBudgetCounts() {
    MemlockCheck low = new MemlockCheck(LIMIT, DEFAULTS.withPinnedBudget(1 << 20));
    assertThat(low.figures()).isEqualTo(new Memlock(LIMIT, 3L));
    assertThat(low.check().fix()).contains("pinnedBudget");
    assertThat(new MemlockCheck(LIMIT, DEFAULTS.withPinnedBudget(1 << 30)).figures())
        .isEqualTo(new Memlock(LIMIT, 28L));
  }
}
