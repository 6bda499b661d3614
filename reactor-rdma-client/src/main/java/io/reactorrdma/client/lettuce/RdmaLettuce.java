package io.reactorrdma.client.lettuce;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionEvents;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.BootstrapConfig;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.util.AttributeKey;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.options.TransportOptions;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Makes Lettuce clients that connect over RDMA. Immutable: each method that sets something returns
 * a new instance.
 *
 * <pre>{@code
 * RedisClient client = RdmaLettuce.create().client(RedisURI.create("redis://10.0.0.1:6379"));
 * }</pre>
 *
 * <p>The clients are Lettuce's own in all else: set their options, and shut them down, as ever. The
 * address picks the provider, and nothing falls back to TCP unless a {@linkplain #mode mode} allows
 * that.
 *
 * <p>One thing differs. If a connection that was dialled on RDMA closes, its unanswered commands
 * fail with a {@code RedisConnectionException} unless they only read, so that none runs twice.
 */
public final class RdmaLettuce {
  private final TransportOptions transport;
  private final UnaryOperator<InetSocketAddress> addresses;
  private final @Nullable ClientResources resources;
  private final @Nullable EventLoopGroup loops;

  private RdmaLettuce(
      TransportOptions transport,
      UnaryOperator<InetSocketAddress> addresses,
      @Nullable ClientResources resources,
      @Nullable EventLoopGroup loops) {
    this.transport = transport;
    this.addresses = addresses;
    this.resources = resources;
    this.loops = loops;
  }

  /** Starts with the default settings, and with addresses used as they are. */
  public static RdmaLettuce create() {
    return new RdmaLettuce(TransportOptions.DEFAULTS, UnaryOperator.identity(), null, null);
  }

  /**
   * Changes the RDMA settings, except the connect timeout, which is that of Lettuce's {@code
   * SocketOptions}.
   */
  public RdmaLettuce settings(UnaryOperator<RdmaSettings> change) {
    return new RdmaLettuce(
        transport.withSettings(change.apply(transport.settings())), addresses, resources, loops);
  }

  /**
   * Sets where to dial for each address that a URI gives, or that a cluster node or a sentinel
   * announces. An entry is {@code host:port} to {@code host:port}, or {@code host} to {@code host}
   * for all of its other ports. Hosts are compared as text, and an address with no entry is dialled
   * as it is.
   *
   * @throws IllegalArgumentException if an entry is neither
   */
  public RdmaLettuce addresses(Map<String, String> announcedToRdma) {
    return addresses(new AddressTable(announcedToRdma));
  }

  /**
   * As {@link #addresses(Map)}, by a rule. It is called on event loops for each attempt to connect,
   * so it must not block: read {@code getHostString()}, and return an unresolved address.
   */
  public RdmaLettuce addresses(UnaryOperator<InetSocketAddress> announcedToRdma) {
    return new RdmaLettuce(
        transport, requireNonNull(announcedToRdma, "announcedToRdma"), resources, loops);
  }

  /** Shares these resources, which the caller shuts down. By default each client has its own. */
  public RdmaLettuce resources(ClientResources resources) {
    return new RdmaLettuce(transport, addresses, requireNonNull(resources, "resources"), loops);
  }

  /**
   * Runs connections on these loops, which the caller shuts down, instead of on Lettuce's. Loops
   * made with {@link io.reactorrdma.endpoint.RdmaIoHandler} spin, and so answer sooner.
   */
  public RdmaLettuce runOn(EventLoopGroup loops) {
    return new RdmaLettuce(transport, addresses, resources, requireNonNull(loops, "loops"));
  }

  /**
   * Chooses the transports. The default is {@link TransportMode#RDMA}. TCP goes to an address as it
   * is announced, not as it is {@linkplain #addresses(Map) mapped}.
   *
   * <p>In {@code AUTO}, a connection to a server of this library begins on TCP, and moves to RDMA
   * and back with no failed command. One to Valkey tries RDMA, then TCP, and stays where it is.
   */
  public RdmaLettuce mode(TransportMode mode) {
    return new RdmaLettuce(transport.withMode(mode), addresses, resources, loops);
  }

  /**
   * Sets how long {@link TransportMode#AUTO} waits for RDMA before it tries TCP. The default is 3
   * seconds. The wait is at most half of the URI's timeout, which limits connecting too.
   *
   * @throws IllegalArgumentException if the deadline is not from 1 ms to 1 day
   */
  public RdmaLettuce fallbackAfter(Duration deadline) {
    return new RdmaLettuce(transport.withFallbackAfter(deadline), addresses, resources, loops);
  }

  /**
   * Returns a client for one server, or for those behind sentinels. It has not connected yet, and
   * the caller shuts it down.
   *
   * @throws IllegalArgumentException if the URI names a Unix domain socket
   */
  public RedisClient client(RedisURI uri) {
    return new RedisClient(resources, checked(uri)) {
      @Override
      protected void connectionBuilder(
          Mono<SocketAddress> address,
          ConnectionBuilder builder,
          ConnectionEvents events,
          RedisURI target) {
        super.connectionBuilder(dialled(address), builder, events, checked(target));
        moveToRdma(builder, getOptions(), target);
      }
    };
  }

  /**
   * Returns a client for the cluster to which these nodes belong. It has not connected yet, and the
   * caller shuts it down.
   *
   * @throws IllegalArgumentException if there is no URI, or one names a Unix domain socket
   */
  public RedisClusterClient clusterClient(List<RedisURI> seeds) {
    if (seeds.isEmpty()) {
      throw new IllegalArgumentException("A cluster client needs the URI of at least one node");
    }
    return new RedisClusterClient(resources, seeds.stream().map(RdmaLettuce::checked).toList()) {
      @Override
      protected void connectionBuilder(
          Mono<SocketAddress> address,
          ConnectionBuilder builder,
          ConnectionEvents events,
          RedisURI target) {
        super.connectionBuilder(dialled(address), builder, events, target);
        moveToRdma(builder, getOptions(), target);
      }
    };
  }

  private static RedisURI checked(RedisURI uri) {
    if (uri.getSocket() != null) {
      throw new IllegalArgumentException(
          "RDMA needs a host and a port, not the Unix domain socket " + uri.getSocket());
    }
    return uri;
  }

  /** In mode AUTO only the channel knows which of the two addresses it needs. */
  private Mono<SocketAddress> dialled(Mono<SocketAddress> announced) {
    return transport.mode() == TransportMode.RDMA ? announced.map(this::rdmaAddress) : announced;
  }

  private SocketAddress rdmaAddress(SocketAddress announced) {
    return announced instanceof InetSocketAddress inet
        ? requireNonNull(addresses.apply(inet), () -> "The address mapping gave null for " + inet)
        : announced;
  }

  /** A bootstrap's channel can be set only once, so this makes another like Lettuce's. */
  @SuppressWarnings("unchecked") // Each value goes back to the option that it came from.
  private void moveToRdma(ConnectionBuilder builder, ClientOptions options, RedisURI target) {
    if (transport.mode() == TransportMode.TCP) {
      return;
    }
    BootstrapConfig tcp = builder.bootstrap().config();
    Bootstrap rdma =
        new Bootstrap()
            .group(loops != null ? loops : tcp.group())
            .channelFactory(() -> newChannel(tcp, options, target))
            .resolver(tcp.resolver());
    tcp.options().forEach((option, value) -> rdma.option((ChannelOption<Object>) option, value));
    tcp.attrs().forEach((key, value) -> rdma.attr((AttributeKey<Object>) key, value));
    builder.bootstrap(rdma);
  }

  private Channel newChannel(BootstrapConfig tcp, ClientOptions options, RedisURI target) {
    RdmaSocketChannel channel = new RdmaSocketChannel();
    transport.within(target.getTimeout()).applyTo(channel);
    if (transport.mode() == TransportMode.AUTO) {
      channel.config().setOption(RdmaChannelOption.PEER, PeerKind.RESP);
      channel.pipeline().addLast(new RdmaAddressFinder(this::rdmaAddress, tcp.resolver()));
    }
    AtMostOnce.install(channel, options);
    return channel;
  }
}
