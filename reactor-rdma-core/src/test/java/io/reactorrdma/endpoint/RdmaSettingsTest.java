package io.reactorrdma.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.verbs.internal.QueuePairSpec;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
  void theDscpIsTheUpperSixBitsOfTheTrafficClass() {
    assertThat(defaults.withDscp(26).trafficClass()).isEqualTo(104);
    assertThat(defaults.withTrafficClass(2).withDscp(26).trafficClass()).isEqualTo(106);
    assertThatThrownBy(() -> defaults.withDscp(104))
        .hasMessage("dscp must be from 0 to 63, not 104");
  }

  @ParameterizedTest
  @CsvSource({"PT0S, 0", "PT0.000000001S, 1", "PT0.067108864S, 14", "PT0.068S, 15", "P24D, 31"})
  void theAcknowledgementTimeoutIsRoundedUp(Duration timeout, int code) {
    assertThat(QueuePairSpec.ackTimeoutCode(defaults.withAckTimeout(timeout).ackTimeout()))
        .isEqualTo(code);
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

  @Test
  void aChangedCopyDoesNotKeepTheHashOfItsOriginal() {
    RdmaSettings hashed = RdmaSettings.defaults().withBacklog(5);
    int before = hashed.hashCode();

    assertThat(hashed.withBacklog(6))
        .hasSameHashCodeAs(RdmaSettings.defaults().withBacklog(7).withBacklog(6))
        .doesNotHaveSameHashCodeAs(hashed);
    assertThat(hashed.hashCode()).isEqualTo(before);
  }
}
