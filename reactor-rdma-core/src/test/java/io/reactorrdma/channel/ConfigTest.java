package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.netty.channel.socket.SocketChannelConfig;
import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ConfigTest {
  @Test
  void socketOptionsAreAcceptedAndUnknownOnesAreNot() {
    SocketChannelConfig config = new RdmaSocketChannel().config();

    assertThat(config.setOption(ChannelOption.SO_KEEPALIVE, true)).isTrue();
    assertThat(config.setOption(EpollChannelOption.TCP_KEEPIDLE, 5)).isTrue();
    assertThat(config.setOption(ChannelOption.valueOf("NONSENSE"), 5)).isFalse();
    assertThat(config.isKeepAlive()).isTrue();
  }

  @Test
  void nettysTimeoutAndBacklogOverrideTheSettingsInAnyOrder() {
    ServerSocketChannelConfig config = new RdmaServerSocketChannel().config();

    config.setOption(ChannelOption.SO_BACKLOG, 7);
    config.setOption(RdmaChannelOption.SETTINGS, RdmaSettings.defaults().withQueueDepth(9));
    config.setOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, 123);

    assertThat(config.getOption(RdmaChannelOption.SETTINGS))
        .isEqualTo(
            RdmaSettings.defaults()
                .withQueueDepth(9)
                .withBacklog(7)
                .withConnectTimeout(Duration.ofMillis(123)));
  }
}
