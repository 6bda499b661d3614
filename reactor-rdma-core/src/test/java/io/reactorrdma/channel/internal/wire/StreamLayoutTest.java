package io.reactorrdma.channel.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Devices;
import io.reactorrdma.internal.memory.Pages;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StreamLayoutTest {
  @ParameterizedTest
  @CsvSource({"4, 0, 292", "16, 0, 304", "64, 0, 320", "4, 65536, 128"})
  void aChannelPinsWholePages(int pageKib, int sharedPool, int pinnedKib) {
    RdmaSettings settings = RdmaSettings.defaults().withSharedPool(sharedPool);
    assertThat(
            StreamLayout.pinned(
                    settings, Devices.SOFTWARE, false, new Pages(pageKib * 1024, 2 << 20))
                .total())
        .isEqualTo(pinnedKib * 1024L);
  }

  @Test
  void sendsAndReceivesFitTheDeepestCompletionQueue() {
    RdmaSettings settings = RdmaSettings.defaults();
    assertThat(StreamLayout.receivesOn(settings, Devices.withCompletions(512), false))
        .isEqualTo(512 - settings.queueDepth());
  }
}
