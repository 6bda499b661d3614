package io.reactorrdma.channel.internal.options;

import static io.reactorrdma.channel.internal.options.TransportOptions.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransportOptionsTest {
  @Test
  void everyOptionReachesAChannel() {
    RdmaSettings settings = RdmaSettings.defaults().withConnectTimeout(Duration.ofSeconds(7));
    RdmaSocketChannel channel = new RdmaSocketChannel();

    DEFAULTS
        .withMode(TransportMode.AUTO)
        .withFallbackAfter(Duration.ofMillis(5))
        .withSettings(settings)
        .applyTo(channel);

    assertThat(channel.config().getOption(RdmaChannelOption.SETTINGS)).isEqualTo(settings);
    assertThat(channel.config().getOption(RdmaChannelOption.MODE)).isEqualTo(TransportMode.AUTO);
    assertThat(channel.config().getOption(RdmaChannelOption.FALLBACK_AFTER)).hasMillis(5);
  }

  @ParameterizedTest
  @CsvSource({"0, 3000", "1, 1", "1000, 500", "6000, 3000", "60000, 3000"})
  void tcpIsLeftHalfOfATimeout(long timeoutMs, long fallbackMs) {
    assertThat(DEFAULTS.within(Duration.ofMillis(timeoutMs)).fallbackAfter()).hasMillis(fallbackMs);
  }

  @Test
  void aDeadlineThatCannotWorkIsRefusedAtOnce() {
    assertThatThrownBy(() -> DEFAULTS.withFallbackAfter(Duration.ZERO))
        .hasMessageContaining("from 1 ms to 1 day");
  }
}
