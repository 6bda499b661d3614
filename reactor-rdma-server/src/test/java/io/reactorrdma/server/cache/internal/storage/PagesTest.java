package io.reactorrdma.server.cache.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PagesTest {
  @RegisterExtension final Memory memory = new Memory();
  private final Pages pages = memory.pages();

  @Test
  void pagesKeepTheirBytesAndFillAsFewChunksAsTheyCan() {
    Random random = new Random(1);
    List<Integer> live = new ArrayList<>();
    for (int step = 0; step < 3000; step++) {
      if (live.isEmpty() || random.nextInt(10) < (step < 1500 ? 7 : 3)) {
        int page = pages.allocate();
        assertThat(live).doesNotContain(page);
        live.add(page);
        pages.putInt(Pages.address(page, 0), 0, page);
        pages.putLong(Pages.address(page, Pages.BYTES - 8), 0, -page);
      } else {
        int page = live.remove(random.nextInt(live.size()));
        assertThat(pages.getInt(Pages.address(page, 0), 0)).isEqualTo(page);
        assertThat(pages.getLong(Pages.address(page, Pages.BYTES - 8), 0)).isEqualTo(-page);
        pages.free(page);
      }
      memory.chunks.releaseAll();
      long unused = memory.chunks.heldBytes() - (long) live.size() * Pages.BYTES;
      assertThat(unused).isBetween(0L, Chunks.BYTES - 1L);
    }
  }

  @Test
  void anAddressInAFreedPageReachesNoMemory() {
    int freed = pages.allocate();
    int cleared = pages.allocate();
    pages.free(freed);
    assertThatNullPointerException().isThrownBy(() -> pages.getInt(Pages.address(freed, 0), 0));
    pages.clear();
    assertThatNullPointerException().isThrownBy(() -> pages.getInt(Pages.address(cleared, 0), 0));
    assertThatNullPointerException().isThrownBy(() -> pages.getInt(Slots.NONE, 0));
  }
}
