package io.reactorrdma.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class RdmaSettingsTest {
  private final RdmaSettings defaults = RdmaSettings.defaults();

  @Test
  void aChangeMakesACopyThatIsComparedByValue() {
    RdmaSettings changed = defaults.withSpinTime(Duration.ZERO).withWindowMemory(4096);

    assertThat(defaults.windowMemory()).isEqualTo(256 * 1024);
    assertThat(changed)
        .isNotEqualTo(defaults)
        .isEqualTo(defaults.withWindowMemory(4096).withSpinTime(Duration.ZERO))
        .hasSameHashCodeAs(defaults.withWindowMemory(4096).withSpinTime(Duration.ZERO));
  }

  @Test
  void aValueOutOfRangeNamesTheSettingAndTheRange() {
    assertThatThrownBy(() -> defaults.withRetryCount(8))
        .hasMessage("retryCount must be from 0 to 7, not 8");
    assertThatThrownBy(() -> defaults.withQueueDepth(3))
        .hasMessageStartingWith("queueDepth must be from 4");
    assertThatThrownBy(() -> defaults.withWindowMemory(0)).hasMessageStartingWith("windowMemory");
    assertThatThrownBy(() -> defaults.withTrafficClass(256)).hasMessageStartingWith("trafficClass");
    assertThatThrownBy(() -> defaults.withSpinTime(Duration.ofNanos(-1)))
        .hasMessageStartingWith("spinTime");
  }
}
