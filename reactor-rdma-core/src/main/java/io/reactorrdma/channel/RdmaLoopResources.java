package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.LibraryThreads;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.netty.resources.LoopResources;

/**
 * Puts Reactor Netty's own servers and clients, and whatever is built on them, on RDMA. Immutable.
 *
 * <pre>{@code
 * HttpServer.create().runOn(RdmaLoopResources.create()).host("10.0.0.1").port(8080)
 * HttpClient.create().runOn(RdmaLoopResources.create()).baseUrl("http://10.0.0.1:8080")
 * }</pre>
 *
 * <p>The address picks the provider. Nothing falls back to TCP unless a {@linkplain #mode mode}
 * allows that, though DNS queries use ordinary sockets. It owns no threads, so disposing of it does
 * nothing.
 */
public final class RdmaLoopResources implements LoopResources {
  /** Keeps Reactor Netty from reusing a resolver whose loop a shutdown has ended. */
  private final int shutdownsBefore = LibraryThreads.shutdowns();

  private final RdmaSettings settings;
  private final TransportMode mode;
  private final Duration fallbackAfter;
  private final PeerKind peer;

  /** Null for the shared loops, which are looked up at each use. */
  private final @Nullable EventLoopGroup loops;

  private RdmaLoopResources(
      RdmaSettings settings,
      TransportMode mode,
      Duration fallbackAfter,
      PeerKind peer,
      @Nullable EventLoopGroup loops) {
    this.settings = requireNonNull(settings, "settings");
    this.mode = requireNonNull(mode, "mode");
    this.fallbackAfter = Fallback.checkDeadline(fallbackAfter);
    this.peer = requireNonNull(peer, "peer");
    this.loops = loops;
  }

  /** Returns resources with the default settings, on the loops that this library shares. */
  public static RdmaLoopResources create() {
    return create(RdmaSettings.defaults());
  }

  /** Returns resources with these settings, on the loops that this library shares. */
  public static RdmaLoopResources create(RdmaSettings settings) {
    return new RdmaLoopResources(
        settings, TransportMode.RDMA, Fallback.DEFAULT_DEADLINE, PeerKind.UNKNOWN, null);
  }

  /**
   * Returns resources with these settings, on loops that the caller shuts down. They spin only if
   * made with {@link io.reactorrdma.endpoint.RdmaIoHandler}.
   */
  public static RdmaLoopResources create(RdmaSettings settings, EventLoopGroup loops) {
    return new RdmaLoopResources(
        settings,
        TransportMode.RDMA,
        Fallback.DEFAULT_DEADLINE,
        PeerKind.UNKNOWN,
        requireNonNull(loops, "loops"));
  }

  /**
   * Returns resources that use these transports. The default is {@link TransportMode#RDMA}. In
   * {@code AUTO} a server listens on both, and a busy connection moves between TCP and RDMA.
   */
  public RdmaLoopResources mode(TransportMode mode) {
    return new RdmaLoopResources(settings, mode, fallbackAfter, peer, loops);
  }

  /**
   * Returns resources whose clients know this of their servers, in {@link TransportMode#AUTO}. By
   * default an {@code HttpClient} that has no proxy takes {@link PeerKind#HTTP}, and any other
   * client {@link PeerKind#UNKNOWN}.
   */
  public RdmaLoopResources peer(PeerKind peer) {
    return new RdmaLoopResources(settings, mode, fallbackAfter, peer, loops);
  }

  /**
   * Returns resources on which {@link TransportMode#AUTO} waits so long for RDMA before it tries
   * TCP. The default is 3 seconds.
   *
   * @throws IllegalArgumentException if the deadline is not from 1 ms to 1 day
   */
  public RdmaLoopResources fallbackAfter(Duration deadline) {
    return new RdmaLoopResources(settings, mode, deadline, peer, loops);
  }

  /** Returns the loops, which serve clients too. {@code useNative} has no effect. */
  @Override
  public EventLoopGroup onServer(boolean useNative) {
    return loops == null ? DefaultLoops.group() : loops;
  }

  /** Returns whether the loops are the shared ones, whose threads do not keep the JVM alive. */
  @Override
  public boolean daemon() {
    return loops == null;
  }

  /**
   * Returns a new RDMA channel with these settings. The DNS resolver's channels use ordinary
   * sockets, and any other datagram channel fails to bind or connect.
   *
   * @throws IllegalArgumentException for a Unix domain channel
   */
  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
    if (mode == TransportMode.TCP) {
      return DefaultLoopResources.keepLoopsFor(LoopResources.super.onChannel(type, group));
    }
    if (type == DatagramChannel.class) {
      return ResolverSockets.watch(LoopResources.super.onChannel(type, group));
    }
    Channel channel;
    if (isListener(type)) {
      channel =
          mode == TransportMode.AUTO
              ? new DualServerSocketChannel()
              : new RdmaServerSocketChannel();
    } else {
      channel = ResolverSockets.watch(new RdmaSocketChannel());
      channel.config().setOption(RdmaChannelOption.MODE, mode);
      channel.config().setOption(RdmaChannelOption.FALLBACK_AFTER, fallbackAfter);
      channel.config().setOption(RdmaChannelOption.PEER, peer);
    }
    channel.config().setOption(RdmaChannelOption.SETTINGS, settings);
    return type.cast(channel);
  }

  /**
   * Returns the class of the RDMA channel that stands in for {@code type}.
   *
   * @throws IllegalArgumentException for a datagram or Unix domain channel
   */
  @Override
  public <C extends Channel> Class<? extends C> onChannelClass(
      Class<C> type, EventLoopGroup group) {
    if (mode == TransportMode.TCP) {
      return LoopResources.super.onChannelClass(type, group);
    }
    Class<? extends Channel> listener =
        mode == TransportMode.AUTO ? DualServerSocketChannel.class : RdmaServerSocketChannel.class;
    return (isListener(type) ? listener : RdmaSocketChannel.class).asSubclass(type);
  }

  private static boolean isListener(Class<?> type) {
    if (type != ServerSocketChannel.class && type != SocketChannel.class) {
      throw ResolverSockets.refusal(type);
    }
    return type == ServerSocketChannel.class;
  }

  /**
   * Compares the settings, the mode and the loops, since Reactor Netty keeps a connection pool and
   * a resolver for each distinct value.
   */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RdmaLoopResources that
        && settings.equals(that.settings)
        && mode == that.mode
        && peer == that.peer
        && fallbackAfter.equals(that.fallbackAfter)
        && Objects.equals(loops, that.loops)
        && shutdownsBefore == that.shutdownsBefore;
  }

  @Override
  public int hashCode() {
    return Objects.hash(settings, mode, fallbackAfter, peer, loops, shutdownsBefore);
  }
}
