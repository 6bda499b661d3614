package io.reactorrdma.internal.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CmId;
import java.nio.file.NoSuchFileException;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ProcessLimitTest {
  private long nowNs;
  private long used;
  private int reads;
  private final ProcessLimit limit = new ProcessLimit("things", "it", 10, this::read, () -> nowNs);

  private ProcessLimit.Usage read() {
    reads++;
    return new ProcessLimit.Usage(used, 100);
  }

  @Test
  void ourOwnUseCountsAtOnceAndThatOfOthersWhenItIsNextRead() {
    Random random = new Random(1);
    int promised = 0;
    int pauses = 0;
    for (int step = 0; step < 5000; step++) {
      int change = random.nextInt(70) - (int) used;
      used += change;
      if (random.nextInt(10) == 0) {
        nowNs += TimeUnit.SECONDS.toNanos(2);
        pauses++;
      } else {
        limit.add(change);
      }
      int owed = random.nextInt(20);
      limit.promise(owed - promised);
      promised = owed;

      assertThat(limit.hasRoom(90 - (int) used - promised)).isTrue();
      assertThat(limit.hasRoom(91 - (int) used - promised)).isFalse();
    }
    assertThat(reads).isBetween(pauses, pauses + 1);
  }

  @Test
  void aCrowdIsAdmittedOnlyAsFarAsAllOfItCanFinish() throws RdmaException {
    Runnable first = limit.admit(40);
    limit.admit(40);

    assertThatThrownBy(() -> limit.admit(40)).hasMessageContaining("limit of 100 things. Raise it");
    assertThat(limit.hasRoom(80)).as("room for those admitted").isTrue();
    first.run();
    assertThat(limit.admit(40)).isNotNull();
  }

  @Test
  void aSystemThatTellsNothingHasNoLimit() {
    ProcessLimit.Reader absent =
        () -> {
          throw new NoSuchFileException("/proc");
        };

    assertThat(new ProcessLimit("things", "it", 10, absent, () -> 0).hasRoom(1 << 30)).isTrue();
  }

  @Test
  void theRefusalsFitInARejection() {
    for (ProcessLimit each : new ProcessLimit[] {ProcessLimit.MAPPINGS, ProcessLimit.DESCRIPTORS}) {
      assertThatThrownBy(() -> each.require(Integer.MAX_VALUE))
          .satisfies(
              refusal ->
                  assertThat(refusal.getMessage().getBytes(UTF_8))
                      .hasSizeLessThanOrEqualTo(CmId.MAX_REJECT_DATA));
    }
  }
}
