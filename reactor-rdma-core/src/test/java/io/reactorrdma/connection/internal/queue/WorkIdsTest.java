package io.reactorrdma.connection.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class WorkIdsTest {
  @Test
  void everyFieldSurvivesAtItsLargest() {
    long base = WorkIds.base(WorkIds.MAX_SLOTS - 1, -1);
    long send = WorkIds.send(base, -1, false);
    long receive = WorkIds.receive(base, 0);

    assertThat(List.of(WorkIds.slot(send), WorkIds.tag(send), WorkIds.tag(receive)))
        .containsExactly(WorkIds.MAX_SLOTS - 1, WorkIds.TAG_MASK, 0);
    assertThat(
            List.of(WorkIds.isReceive(send), WorkIds.isSignalled(send), WorkIds.isReceive(receive)))
        .containsExactly(false, false, true);
    assertThat(WorkIds.baseOf(receive)).isEqualTo(base);
  }

  @Test
  void theNextUserOfASlotHasAnotherBase() {
    assertThat(WorkIds.base(3, 4095)).isNotEqualTo(WorkIds.base(3, 4096));
    assertThat(WorkIds.slot(WorkIds.base(3, 4096))).isEqualTo(3);
  }
}
