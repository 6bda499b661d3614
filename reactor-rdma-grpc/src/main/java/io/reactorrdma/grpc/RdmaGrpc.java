package io.reactorrdma.grpc;

import static java.util.Objects.requireNonNull;

import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.SocketChannel;
import io.reactorrdma.channel.DualServerSocketChannel;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.options.TransportOptions;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Puts gRPC's own Netty servers and channels on RDMA. Immutable: each method that sets something
 * returns a new instance.
 *
 * <pre>{@code
 * RdmaGrpc rdma = RdmaGrpc.create().mode(TransportMode.AUTO);
 * Server server = rdma.serverBuilder(new InetSocketAddress("10.0.0.1", 9090), InsecureServerCredentials.create())
 *     .addService(prices).build().start();
 * ManagedChannel channel = rdma.channelBuilder("10.0.0.1:9090", InsecureChannelCredentials.create()).build();
 * }</pre>
 *
 * <p>The address picks the provider. Set all else on the builders as ever, but leave them their
 * channel type, their event loops and their allocator.
 */
public final class RdmaGrpc {
  /** gRPC grows its window to this by itself, but too slowly to fill the path of large messages. */
  private static final int FLOW_CONTROL_BYTES = 8 << 20;

  private final TransportOptions options;
  private final @Nullable EventLoopGroup loops;

  private RdmaGrpc(TransportOptions options, @Nullable EventLoopGroup loops) {
    this.options = options;
    this.loops = loops;
  }

  /**
   * Starts with the default settings, in mode {@link TransportMode#RDMA}, on the loops that this
   * library shares.
   */
  public static RdmaGrpc create() {
    return new RdmaGrpc(TransportOptions.DEFAULTS, null);
  }

  /** Changes the RDMA settings. The function is called once, now, with the current settings. */
  public RdmaGrpc settings(UnaryOperator<RdmaSettings> change) {
    return new RdmaGrpc(options.withSettings(change.apply(options.settings())), loops);
  }

  /**
   * Chooses the transports. In {@code AUTO} a server answers on RDMA and TCP at one port. A channel
   * connects on TCP, and a busy connection to such a server moves to RDMA and back while its calls
   * run. {@code TCP} leaves the builders as gRPC made them.
   */
  public RdmaGrpc mode(TransportMode mode) {
    return new RdmaGrpc(options.withMode(mode), loops);
  }

  /**
   * Sets how long {@link TransportMode#AUTO} waits for a server that has only RDMA. The default is
   * 3 seconds.
   *
   * @throws IllegalArgumentException if the deadline is not from 1 ms to 1 day
   */
  public RdmaGrpc fallbackAfter(Duration deadline) {
    return new RdmaGrpc(options.withFallbackAfter(deadline), loops);
  }

  /**
   * Runs on these epoll or NIO loops, which the caller shuts down. They spin only if made with
   * {@link io.reactorrdma.endpoint.RdmaIoHandler}.
   */
  public RdmaGrpc runOn(EventLoopGroup loops) {
    return new RdmaGrpc(options, requireNonNull(loops, "loops"));
  }

  /** Returns a builder for a server at this address, which has the {@link #executor}. */
  public NettyServerBuilder serverBuilder(
      InetSocketAddress address, ServerCredentials credentials) {
    NettyServerBuilder builder = configure(NettyServerBuilder.forAddress(address, credentials));
    return options.mode() == TransportMode.TCP ? builder : builder.executor(executor());
  }

  /**
   * Returns an executor for a server's builder. It is a pool like gRPC's default one, but wakes a
   * thread once for all that has arrived of a call, which makes small calls much cheaper. Its idle
   * threads end with the loops, so nobody shuts it down.
   */
  public Executor executor() {
    EventLoopGroup group = loops();
    return new BatchingExecutor(group, ServiceThreads.of(group));
  }

  /**
   * Returns a builder for a channel to a target, such as {@code 10.0.0.1:9090} or {@code
   * dns:///prices:9090}.
   */
  public NettyChannelBuilder channelBuilder(String target, ChannelCredentials credentials) {
    return configure(NettyChannelBuilder.forTarget(target, credentials));
  }

  /**
   * Moves a server builder that something else has made, as Spring and Arrow Flight do, and returns
   * it. The builder keeps its executor; if that is gRPC's default, give it {@link #executor}.
   */
  public NettyServerBuilder configure(NettyServerBuilder builder) {
    if (options.mode() == TransportMode.TCP) {
      return builder;
    }
    ChannelFactory<ServerChannel> listeners =
        options.mode() == TransportMode.AUTO
            ? DualServerSocketChannel::new
            : RdmaServerSocketChannel::new;
    return builder
        .channelFactory(listeners)
        .bossEventLoopGroup(loops())
        .workerEventLoopGroup(loops())
        .withOption(RdmaChannelOption.SETTINGS, options.settings())
        // gRPC would set its own. A channel exchanges the default for its registered memory.
        .withChildOption(ChannelOption.ALLOCATOR, ByteBufAllocator.DEFAULT)
        .initialFlowControlWindow(FLOW_CONTROL_BYTES);
  }

  /** Moves a channel builder that something else has made, and returns it. */
  public NettyChannelBuilder configure(NettyChannelBuilder builder) {
    if (options.mode() == TransportMode.TCP) {
      return builder;
    }
    RdmaLoopResources channels =
        RdmaLoopResources.create(options.settings())
            .mode(options.mode())
            .peer(PeerKind.HTTP)
            .fallbackAfter(options.fallbackAfter());
    EventLoopGroup group = loops();
    return builder
        .channelFactory(
            () -> channels.onChannel(SocketChannel.class, group), InetSocketAddress.class)
        .eventLoopGroup(group)
        .intercept(BatchingExecutor.forCalls(group))
        .withOption(ChannelOption.ALLOCATOR, ByteBufAllocator.DEFAULT)
        .initialFlowControlWindow(FLOW_CONTROL_BYTES);
  }

  private EventLoopGroup loops() {
    return loops != null ? loops : RdmaLoopResources.create().onServer(true);
  }
}
