package io.reactorrdma.client;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelOption;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaConnectionProvider;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.options.HostAndPort;
import io.reactorrdma.channel.internal.transport.StreamOperations;
import io.reactorrdma.channel.internal.transport.TransportParts;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.internal.Resubscription;
import io.reactorrdma.verbs.RdmaProvider;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.SslProvider;
import reactor.netty.transport.ClientTransport;

/**
 * A client for byte streams over RDMA, in the manner of Reactor Netty's {@code TcpClient}.
 * Immutable: each method returns a new client.
 *
 * <pre>{@code
 * Mono<? extends Connection> connection = RdmaClient.create().host("127.0.0.1").port(7000).connect();
 * }</pre>
 *
 * <p>The address picks the provider: a loopback address means shared memory, and any other a real
 * device. {@code bindAddress} sets the source address.
 */
public final class RdmaClient extends ClientTransport<RdmaClient, RdmaClientConfig> {
  private final RdmaClientConfig config;

  private RdmaClient(RdmaClientConfig config) {
    this.config = config;
  }

  /** Returns a client for 127.0.0.1:6379 that makes a new connection for each subscriber. */
  public static RdmaClient create() {
    return create(ConnectionProvider.newConnection());
  }

  /**
   * Returns a client for 127.0.0.1:6379 that borrows its connections from a pool. To give a
   * connection back, read the whole reply and then call {@code disposeSubscriber().onComplete()}.
   * It is closed instead if a message is unread, or if none has been read since the last write. As
   * with {@code TcpClient}, the end of a {@linkplain #handle handler} closes it, and so does {@code
   * dispose()}. While the pinned budget is spent, callers {@linkplain RdmaConnectionProvider wait}.
   */
  public static RdmaClient create(ConnectionProvider pool) {
    return new RdmaClient(
        new RdmaClientConfig(
            requireNonNull(pool, "pool").equals(ConnectionProvider.newConnection())
                ? pool
                : RdmaConnectionProvider.wrap(pool)));
  }

  /**
   * Sets what to do with each connection, which is closed when the returned publisher ends. If the
   * peer closes first, the publisher is cancelled.
   *
   * <p>The handler is called on the connection's event loop, and must not block. As in Reactor
   * Netty, a received buffer is released when {@code onNext} returns, so retain one to keep it or
   * to send it on; a buffer that is sent is released by the connection.
   */
  public RdmaClient handle(
      BiFunction<? super NettyInbound, ? super NettyOutbound, ? extends Publisher<Void>> handler) {
    return doOnConnected(StreamOperations.handledBy(handler));
  }

  /**
   * Changes the RDMA settings, as in {@code settings(s -> s.withWindowMemory(1 << 20))}. The
   * function is called once, now, with the current settings.
   */
  public RdmaClient settings(UnaryOperator<RdmaSettings> change) {
    return option(
        RdmaChannelOption.SETTINGS, requireNonNull(change.apply(config.settings()), "settings"));
  }

  /** Connects with this provider, whatever the address. */
  public RdmaClient provider(RdmaProvider provider) {
    return settings(settings -> settings.withProvider(provider));
  }

  /** Sets how long connecting may take. The default is 30 seconds. */
  public RdmaClient connectTimeout(Duration timeout) {
    return settings(settings -> settings.withConnectTimeout(timeout));
  }

  /** Chooses the transports. The default is {@link TransportMode#RDMA}. */
  public RdmaClient mode(TransportMode mode) {
    RdmaClient copy = duplicate();
    copy.config.transport = config.transport.withMode(mode);
    return copy;
  }

  /**
   * Says what the server is, which tells {@link TransportMode#AUTO} whether it may greet it. Only a
   * connection that has greeted moves between TCP and RDMA. The default is {@link
   * PeerKind#UNKNOWN}, with which a connection tries RDMA, then TCP, and stays where it is.
   */
  public RdmaClient peer(PeerKind kind) {
    return option(RdmaChannelOption.PEER, requireNonNull(kind, "kind"));
  }

  /**
   * Sets how long {@link TransportMode#AUTO} waits for RDMA before it tries TCP, where it dials
   * RDMA directly. The default is 3 seconds. A definite failure, such as a refusal, does not wait.
   *
   * @throws IllegalArgumentException if the deadline is not from 1 ms to 1 day
   */
  public RdmaClient fallbackAfter(Duration deadline) {
    RdmaClient copy = duplicate();
    copy.config.transport = config.transport.withFallbackAfter(deadline);
    return copy;
  }

  /**
   * Requires TLS on every transport, as in {@code secure(spec -> spec.sslContext(context))}. The
   * server's certificate must name the {@code host}, unless the context turns that check off.
   *
   * @throws IllegalArgumentException if the context is a server's
   */
  public RdmaClient secure(Consumer<? super SslProvider.SslContextSpec> spec) {
    return secure(TransportParts.tls(spec));
  }

  /**
   * Requires TLS on every transport. {@link SslProvider#defaultClientProvider} trusts the
   * certificates that the JVM trusts.
   *
   * @throws IllegalArgumentException if the provider's context is a server's
   */
  public RdmaClient secure(SslProvider provider) {
    if (!requireNonNull(provider, "provider").getSslContext().isClient()) {
      throw new IllegalArgumentException(
          "This TLS context is a server's. Build one with SslContextBuilder.forClient");
    }
    RdmaClient copy = duplicate();
    copy.config.sslProvider = provider;
    return copy;
  }

  /**
   * Adds a callback that runs before each connect, on the thread that subscribes to {@link
   * #connect}. It runs once, even when the mode tries two transports.
   */
  @Override
  public RdmaClient doOnConnect(Consumer<? super RdmaClientConfig> callback) {
    requireNonNull(callback, "doOnConnect");
    // Reactor Netty calls it again, for the copy that makes the attempt.
    return super.doOnConnect(
        connecting -> {
          if (connecting.acquisition == null) {
            callback.accept(connecting);
          }
        });
  }

  /**
   * Sets the server's name or address. A link-local address keeps its scope, as in {@code
   * fe80::1%eth0}.
   *
   * @throws IllegalArgumentException if the scope names no interface
   */
  @Override
  public RdmaClient host(String host) {
    return remoteAddress(HostAndPort.withHost(config.remoteAddress(), host));
  }

  /**
   * Sets the server's port. The default is 6379.
   *
   * @throws IllegalArgumentException if the port is not from 1 to 65535
   */
  @Override
  public RdmaClient port(int port) {
    if (port < 1 || port > 65535) {
      throw new IllegalArgumentException("port must be from 1 to 65535, not " + port);
    }
    return remoteAddress(HostAndPort.withPort(config.remoteAddress(), port));
  }

  /**
   * Returns a Mono that makes or borrows a connection for each subscriber, and signals it on the
   * connection's event loop. Unless a {@linkplain #handle handler} is set, the subscriber must
   * dispose of the connection. A pool never lends a connection whose end is known; one that the
   * peer is closing at that moment fails as it would during any loan.
   *
   * <p>The Mono fails with an {@link java.io.IOException} that names the cause if the server
   * refuses, does not answer in time or fails the TLS handshake, or if there is no device for the
   * address. An error is signalled 10 ms later, on one of the library's timer threads, so that
   * {@code retry()} cannot hold an event loop.
   *
   * <p>Cancelling before the connection is signalled abandons the attempt and frees what it holds;
   * cancelling afterwards does nothing. After an operator that can hold the connection, such as
   * {@code publishOn}, add {@code doOnDiscard(Connection.class, Connection::dispose)}. Reactor can
   * still drop a connection that a cancel meets inside an operator.
   */
  @Override
  public Mono<? extends Connection> connect() {
    Mono<Connection> connection =
        Mono.defer(
                () -> {
                  if (config.doOnConnect() != null) {
                    config.doOnConnect().accept(config);
                  }
                  return withTransportOptions().attempt();
                })
            .onErrorResume(Resubscription::errorAfterPause);
    return DropGuard.of(connection, Connection::dispose);
  }

  /** Returns a copy whose options say what the mode means. */
  private RdmaClient withTransportOptions() {
    return switch (config.mode()) {
      case RDMA -> duplicate();
      case TCP ->
          option(ChannelOption.CONNECT_TIMEOUT_MILLIS, connectTimeoutMs())
              .option(RdmaChannelOption.SETTINGS, null)
              .option(RdmaChannelOption.PEER, null)
              .option(RdmaChannelOption.BUDGET_PERCENT, null);
      case AUTO ->
          option(RdmaChannelOption.MODE, TransportMode.AUTO)
              .option(RdmaChannelOption.FALLBACK_AFTER, config.fallbackAfter());
    };
  }

  /** Only for a copy that nobody else has. */
  private Mono<Connection> attempt() {
    config.acquisition = new Acquisition();
    return config.acquisition.from(super.connect());
  }

  private int connectTimeoutMs() {
    return config.options().get(ChannelOption.CONNECT_TIMEOUT_MILLIS) instanceof Integer millis
        ? millis
        : (int) Math.min(config.settings().connectTimeout().toMillis(), Integer.MAX_VALUE);
  }

  /**
   * Connects as {@link #connect} does, and blocks for up to 45 seconds. Never call it on an event
   * loop.
   *
   * @throws IllegalStateException if that time passes
   */
  @Override
  public Connection connectNow() {
    return super.connectNow();
  }

  /**
   * Connects as {@link #connect} does, and blocks for up to {@code timeout}. Never call it on an
   * event loop.
   *
   * @throws IllegalStateException if that time passes
   */
  @Override
  public Connection connectNow(Duration timeout) {
    return super.connectNow(timeout);
  }

  /** Returns the configuration of this client, for reading. */
  @Override
  public RdmaClientConfig configuration() {
    return config;
  }

  /** Returns a copy with a configuration of its own, for a fluent method to change. */
  @Override
  protected RdmaClient duplicate() {
    return new RdmaClient(new RdmaClientConfig(config));
  }
}
