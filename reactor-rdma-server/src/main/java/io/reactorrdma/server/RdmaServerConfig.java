package io.reactorrdma.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.logging.LoggingHandler;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.internal.TransportDefaults;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.util.Map;
import reactor.netty.channel.ChannelMetricsRecorder;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.channel.MicrometerChannelMetricsRecorder;
import reactor.netty.resources.LoopResources;
import reactor.netty.transport.ServerTransportConfig;

/** The configuration of an {@link RdmaServer}, as its {@code doOnBind} callback sees it. */
public final class RdmaServerConfig extends ServerTransportConfig<RdmaServerConfig> {
  RdmaServerConfig() {
    super(
        Map.of(),
        Map.of(ChannelOption.AUTO_READ, false),
        () -> new InetSocketAddress(NetUtil.LOCALHOST4, 0));
  }

  RdmaServerConfig(RdmaServerConfig parent) {
    super(parent);
  }

  public RdmaSettings settings() {
    return TransportDefaults.settings(options());
  }

  @Override
  public ChannelOperations.OnSetup channelOperationsProvider() {
    return TransportDefaults.operations();
  }

  @Override
  protected ChannelFactory<? extends Channel> connectionFactory(
      EventLoopGroup group, boolean isDomainSocket) {
    return RdmaServerSocketChannel::new;
  }

  @Override
  protected LoggingHandler defaultLoggingHandler() {
    return TransportDefaults.wiretap(RdmaServer.class);
  }

  @Override
  protected LoopResources defaultLoopResources() {
    return TransportDefaults.LOOPS;
  }

  @Override
  protected ChannelMetricsRecorder defaultMetricsRecorder() {
    return new MicrometerChannelMetricsRecorder("reactor.rdma.server", "rdma");
  }
}
