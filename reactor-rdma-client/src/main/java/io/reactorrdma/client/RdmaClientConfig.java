package io.reactorrdma.client;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.logging.LoggingHandler;
import io.netty.resolver.AddressResolverGroup;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.internal.TransportDefaults;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.util.Map;
import reactor.netty.channel.ChannelMetricsRecorder;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.channel.MicrometerChannelMetricsRecorder;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;
import reactor.netty.transport.ClientTransportConfig;
import reactor.netty.transport.NameResolverProvider;

/** The configuration of an {@link RdmaClient}, as its {@code doOnConnect} callback sees it. */
public final class RdmaClientConfig extends ClientTransportConfig<RdmaClientConfig> {
  private static final AddressResolverGroup<?> RESOLVER =
      NameResolverProvider.builder().build().newNameResolverGroup(TransportDefaults.LOOPS, true);

  RdmaClientConfig() {
    super(
        ConnectionProvider.newConnection(),
        Map.of(ChannelOption.AUTO_READ, false),
        () -> new InetSocketAddress(NetUtil.LOCALHOST4, 6379));
  }

  RdmaClientConfig(RdmaClientConfig parent) {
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
    return RdmaSocketChannel::new;
  }

  @Override
  protected AddressResolverGroup<?> defaultAddressResolverGroup() {
    return RESOLVER;
  }

  @Override
  protected LoggingHandler defaultLoggingHandler() {
    return TransportDefaults.wiretap(RdmaClient.class);
  }

  @Override
  protected LoopResources defaultLoopResources() {
    return TransportDefaults.LOOPS;
  }

  @Override
  protected ChannelMetricsRecorder defaultMetricsRecorder() {
    return new MicrometerChannelMetricsRecorder("reactor.rdma.client", "rdma");
  }
}
