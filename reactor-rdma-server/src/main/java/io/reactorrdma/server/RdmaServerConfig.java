package io.reactorrdma.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.logging.LoggingHandler;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.DualServerSocketChannel;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.options.TransportOptions;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import io.reactorrdma.channel.internal.transport.TcpConnections;
import io.reactorrdma.channel.internal.transport.TransportParts;
import io.reactorrdma.connection.internal.polling.SpinningIoHandler;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import reactor.netty.ChannelPipelineConfigurer;
import reactor.netty.ConnectionObserver;
import reactor.netty.channel.ChannelMetricsRecorder;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.channel.MicrometerChannelMetricsRecorder;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.SslProvider;
import reactor.netty.transport.ServerTransportConfig;

/** The configuration of an {@link RdmaServer}, as its {@code doOnBind} callback sees it. */
public final class RdmaServerConfig extends ServerTransportConfig<RdmaServerConfig> {
  TransportOptions transport = TransportOptions.DEFAULTS;
  @Nullable SslProvider sslProvider;

  /** Set only in the copy that a bind makes. */
  @Nullable OpenConnections connections;

  /** Set with {@link #connections}, since a TCP listener cannot keep the settings as an option. */
  Duration tcpSpinTime = Duration.ZERO;

  RdmaServerConfig() {
    super(
        Map.of(),
        Map.of(ChannelOption.AUTO_READ, false),
        () -> new InetSocketAddress(NetUtil.LOCALHOST4, 0));
  }

  RdmaServerConfig(RdmaServerConfig parent) {
    super(parent);
    transport = parent.transport;
    sslProvider = parent.sslProvider;
  }

  /** Returns the transports on which the server listens. */
  public TransportMode mode() {
    return transport.mode();
  }

  /** Returns what secures the connections, or null if they are in clear. */
  public @Nullable SslProvider sslProvider() {
    return sslProvider;
  }

  /** Returns the RDMA settings of the listener and of the connections that it accepts. */
  public RdmaSettings settings() {
    return transport.settingsAmong(options());
  }

  /** Returns what makes each connection's inbound and outbound. Reactor Netty calls this. */
  @Override
  public ChannelOperations.OnSetup channelOperationsProvider() {
    return (connection, observer, message) -> new ServerOperations(connection, observer);
  }

  @Override
  protected ChannelFactory<? extends Channel> connectionFactory(
      EventLoopGroup group, boolean isDomainSocket) {
    return switch (mode()) {
      case RDMA -> RdmaServerSocketChannel::new;
      case AUTO -> DualServerSocketChannel::new;
      case TCP -> DefaultLoopResources.sockets(channelType(isDomainSocket), group);
    };
  }

  /** {@code doOnBound} and {@code doOnUnbound} get a {@link BoundServer}, from the bind. */
  @Override
  protected ConnectionObserver defaultConnectionObserver() {
    return ConnectionObserver.emptyListener();
  }

  @Override
  protected ChannelPipelineConfigurer defaultOnChannelInit() {
    return (observer, channel, remote) -> {
      if (connections != null) {
        connections.add(channel);
      }
      if (sslProvider != null) {
        sslProvider.addSslHandler(channel, remote, false);
      }
      if (mode() != TransportMode.RDMA) {
        SpinningIoHandler.spinFor(channel, tcpSpinTime);
      }
      if (mode() == TransportMode.TCP) {
        TcpConnections.watch(channel);
      }
    };
  }

  @Override
  protected LoggingHandler defaultLoggingHandler() {
    return TransportParts.wiretap(RdmaServer.class);
  }

  @Override
  protected LoopResources defaultLoopResources() {
    return DefaultLoopResources.INSTANCE;
  }

  @Override
  protected ChannelMetricsRecorder defaultMetricsRecorder() {
    return new MicrometerChannelMetricsRecorder("reactor.rdma.server", "rdma");
  }
}
