package io.reactorrdma.client;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.logging.LoggingHandler;
import io.netty.resolver.AddressResolverGroup;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.options.TransportOptions;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import io.reactorrdma.channel.internal.transport.StreamOperations;
import io.reactorrdma.channel.internal.transport.TcpConnections;
import io.reactorrdma.channel.internal.transport.TransportParts;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.netty.ChannelPipelineConfigurer;
import reactor.netty.ConnectionObserver;
import reactor.netty.NettyPipeline;
import reactor.netty.channel.ChannelMetricsRecorder;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.channel.MicrometerChannelMetricsRecorder;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.SslProvider;
import reactor.netty.transport.ClientTransportConfig;

/** The configuration of an {@link RdmaClient}, as its {@code doOnConnect} callback sees it. */
public final class RdmaClientConfig extends ClientTransportConfig<RdmaClientConfig> {
  TransportOptions transport = TransportOptions.DEFAULTS;
  @Nullable SslProvider sslProvider;

  /** Set only in the copy that a connect makes. */
  @Nullable Acquisition acquisition;

  RdmaClientConfig(ConnectionProvider connections) {
    super(
        connections,
        Map.of(ChannelOption.AUTO_READ, false),
        () -> new InetSocketAddress(NetUtil.LOCALHOST4, 6379));
  }

  RdmaClientConfig(RdmaClientConfig parent) {
    super(parent);
    transport = parent.transport;
    sslProvider = parent.sslProvider;
  }

  /** Returns the transports that the client may use. */
  public TransportMode mode() {
    return transport.mode();
  }

  /** Returns how long {@link TransportMode#AUTO} waits for RDMA before it tries TCP. */
  public Duration fallbackAfter() {
    return transport.fallbackAfter();
  }

  /** Returns what secures the connections, or null if they are in clear. */
  public @Nullable SslProvider sslProvider() {
    return sslProvider;
  }

  /**
   * Returns the hash by which a pool tells kinds of connection apart. It covers the transport and
   * TLS, so that a pool never lends a connection of another transport, or one in clear for a secure
   * client.
   */
  @Override
  public int channelHash() {
    return Objects.hash(super.channelHash(), mode(), sslProvider);
  }

  boolean isPooled() {
    return !connectionProvider().equals(ConnectionProvider.newConnection());
  }

  /** Returns the RDMA settings of each connection. */
  public RdmaSettings settings() {
    return transport.settingsAmong(options());
  }

  /** Returns what makes each connection's inbound and outbound. Reactor Netty calls this. */
  @Override
  public ChannelOperations.OnSetup channelOperationsProvider() {
    return isPooled()
        ? (connection, observer, message) -> new PooledOperations(connection, observer)
        : StreamOperations.ON_SETUP;
  }

  @Override
  protected ChannelFactory<? extends Channel> connectionFactory(
      EventLoopGroup group, boolean isDomainSocket) {
    return mode() == TransportMode.TCP
        ? DefaultLoopResources.sockets(channelType(isDomainSocket), group)
        : RdmaSocketChannel::new;
  }

  @Override
  protected ConnectionObserver defaultConnectionObserver() {
    return new ClientObserver(super.defaultConnectionObserver(), acquisition);
  }

  @Override
  protected ChannelPipelineConfigurer defaultOnChannelInit() {
    return super.defaultOnChannelInit()
        .then(
            (observer, channel, remote) -> {
              if (sslProvider != null) {
                sslProvider.addSslHandler(channel, remote, false);
              }
              if (isPooled()) {
                channel
                    .pipeline()
                    .addBefore(NettyPipeline.ReactiveBridge, null, new PooledOperations.Guard());
              }
              if (mode() == TransportMode.TCP) {
                TcpConnections.watch(channel);
              }
            });
  }

  @Override
  protected AddressResolverGroup<?> defaultAddressResolverGroup() {
    return DefaultLoopResources.resolver();
  }

  @Override
  protected LoggingHandler defaultLoggingHandler() {
    return TransportParts.wiretap(RdmaClient.class);
  }

  @Override
  protected LoopResources defaultLoopResources() {
    return DefaultLoopResources.INSTANCE;
  }

  @Override
  protected ChannelMetricsRecorder defaultMetricsRecorder() {
    return new MicrometerChannelMetricsRecorder("reactor.rdma.client", "rdma");
  }
}
