package io.reactorrdma.server;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.options.HostAndPort;
import io.reactorrdma.channel.internal.transport.StreamOperations;
import io.reactorrdma.channel.internal.transport.TransportParts;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.internal.Resubscription;
import io.reactorrdma.internal.Text;
import io.reactorrdma.verbs.RdmaProvider;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableServer;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.tcp.SslProvider;
import reactor.netty.transport.ServerTransport;

/**
 * A server for byte streams over RDMA, in the manner of Reactor Netty's {@code TcpServer}.
 * Immutable: each method returns a new server.
 *
 * <pre>{@code
 * DisposableServer server = RdmaServer.create().port(7000)
 *     .handle((in, out) -> out.send(in.receive().retain()))
 *     .bindNow();
 * }</pre>
 *
 * <p>The address picks the provider. A loopback address, which is the default, means shared memory;
 * any other means a real device; a wildcard means shared memory and, if there is a device, that
 * too.
 *
 * <p>The bound server's {@code disposeNow(timeout)} stops accepting and waits for the handlers to
 * end. At the timeout it resets the connections that remain, whose {@code receive()} fails. Its
 * {@code dispose()} and {@code disposeNow()} only stop accepting.
 */
public final class RdmaServer extends ServerTransport<RdmaServer, RdmaServerConfig> {
  private final RdmaServerConfig config;

  private RdmaServer(RdmaServerConfig config) {
    this.config = config;
  }

  /** Returns a server for 127.0.0.1 and any free port. */
  public static RdmaServer create() {
    return new RdmaServer(new RdmaServerConfig());
  }

  /**
   * Sets what to do with each connection, which is closed when the returned publisher completes or
   * fails. If the peer closes first, the publisher is cancelled.
   *
   * <p>The handler is called on the connection's event loop, and must not block. As in Reactor
   * Netty, a received buffer is released when {@code onNext} returns, so retain one to keep it or
   * to send it on; a buffer that is sent is released by the connection.
   */
  public RdmaServer handle(
      BiFunction<? super NettyInbound, ? super NettyOutbound, ? extends Publisher<Void>> handler) {
    return doOnConnection(StreamOperations.handledBy(handler));
  }

  /**
   * Changes the RDMA settings, as in {@code settings(s -> s.withWindowMemory(1 << 20))}. The
   * function is called once, now, with the current settings.
   */
  public RdmaServer settings(UnaryOperator<RdmaSettings> change) {
    return option(
        RdmaChannelOption.SETTINGS, requireNonNull(change.apply(config.settings()), "settings"));
  }

  /** Listens on this provider alone, whatever the address. */
  public RdmaServer provider(RdmaProvider provider) {
    return settings(settings -> settings.withProvider(provider));
  }

  /**
   * Chooses the transports. The default is {@link TransportMode#RDMA}. In {@code AUTO} the server
   * takes stock TCP clients, clients that dial RDMA, and clients whose connections move between the
   * two, all at one port.
   */
  public RdmaServer mode(TransportMode mode) {
    RdmaServer copy = duplicate();
    copy.config.transport = config.transport.withMode(mode);
    return copy;
  }

  /**
   * Requires TLS on every transport, as in {@code secure(spec -> spec.sslContext(context))}. For
   * mutual TLS, build the context with {@code clientAuth(ClientAuth.REQUIRE)}.
   *
   * @throws IllegalArgumentException if the context is a client's
   */
  public RdmaServer secure(Consumer<? super SslProvider.SslContextSpec> spec) {
    return secure(TransportParts.tls(spec));
  }

  /**
   * Requires TLS on every transport, as this provider configures it.
   *
   * @throws IllegalArgumentException if the provider's context is a client's
   */
  public RdmaServer secure(SslProvider provider) {
    if (!requireNonNull(provider, "provider").getSslContext().isServer()) {
      throw new IllegalArgumentException(
          "This TLS context is a client's. Build one with SslContextBuilder.forServer");
    }
    RdmaServer copy = duplicate();
    copy.config.sslProvider = provider;
    return copy;
  }

  /** Adds a callback that runs before each bind, on the thread that subscribes to {@link #bind}. */
  @Override
  public RdmaServer doOnBind(Consumer<? super RdmaServerConfig> callback) {
    requireNonNull(callback, "doOnBind");
    // Reactor Netty calls it again, for the copy that listens.
    return super.doOnBind(
        binding -> {
          if (binding.connections == null) {
            callback.accept(binding);
          }
        });
  }

  /**
   * Sets the address to listen on. A link-local address keeps its scope, as in {@code
   * fe80::1%eth0}.
   *
   * @throws IllegalArgumentException if the scope names no interface
   */
  @Override
  public RdmaServer host(String host) {
    return bindAddress(HostAndPort.withHost(config.bindAddress(), host));
  }

  /**
   * Sets the port to listen on. The default, 0, takes any free port.
   *
   * @throws IllegalArgumentException if the port is not from 0 to 65535
   */
  @Override
  public RdmaServer port(int port) {
    if (port < 0 || port > 65535) {
      throw new IllegalArgumentException("port must be from 0 to 65535, not " + port);
    }
    return bindAddress(HostAndPort.withPort(config.bindAddress(), port));
  }

  /**
   * Returns a Mono that binds a new server for each subscriber, and signals it on an event loop.
   * The subscriber owns the server, and stops it by disposing of it.
   *
   * <p>The Mono fails with a {@link ChannelBindException} whose message names the cause, such as a
   * port in use or a missing device. An error is signalled 10 ms later, on one of the library's
   * timer threads, so that {@code retry()} cannot hold an event loop.
   *
   * <p>Cancelling before the server is signalled closes its listener; cancelling afterwards does
   * nothing. After an operator that can hold the server, such as {@code publishOn}, add {@code
   * doOnDiscard(DisposableServer.class, DisposableServer::dispose)}.
   */
  @Override
  public Mono<? extends DisposableServer> bind() {
    Mono<BoundServer> server =
        Mono.defer(this::listen)
            .doOnNext(this::announce)
            .doOnDiscard(BoundServer.class, BoundServer::dispose)
            .onErrorResume(Resubscription::errorAfterPause);
    return DropGuard.of(server, BoundServer::dispose);
  }

  private Mono<BoundServer> listen() {
    if (config.doOnBind() != null) {
      config.doOnBind().accept(config);
    }
    RdmaServer listener = duplicate();
    if (config.mode() == TransportMode.TCP) {
      listener =
          listener
              .maxConnections(config.settings().maxConnections())
              .option(RdmaChannelOption.SETTINGS, null)
              .childOption(RdmaChannelOption.SETTINGS, null);
    }
    OpenConnections connections = new OpenConnections();
    listener.config.connections = connections;
    listener.config.tcpSpinTime = config.settings().spinTime();
    return listener.bindListener().map(bound -> new BoundServer(bound, connections));
  }

  private void announce(BoundServer server) {
    Consumer<? super DisposableServer> onBound = config.doOnBound();
    Consumer<? super DisposableServer> onUnbound = config.doOnUnbound();
    if (onBound != null) {
      try {
        onBound.accept(server);
      } catch (Throwable thrown) {
        // The subscriber gets the error instead of the server, and so could never stop it.
        server.dispose();
        throw thrown;
      }
    }
    if (onUnbound != null) {
      server.onDispose(() -> onUnbound.accept(server));
    }
  }

  private Mono<DisposableServer> bindListener() {
    return super.bind()
        .cast(DisposableServer.class)
        .onErrorMap(ChannelBindException.class, ExplainedBindException::new);
  }

  /** Returns the configuration of this server, for reading. */
  @Override
  public RdmaServerConfig configuration() {
    return config;
  }

  /** Returns a copy with a configuration of its own, for a fluent method to change. */
  @Override
  protected RdmaServer duplicate() {
    return new RdmaServer(new RdmaServerConfig(config));
  }

  /** Reactor Netty's message says only that the bind failed; this one says why as well. */
  private static final class ExplainedBindException extends ChannelBindException {
    private static final long serialVersionUID = 1L;

    ExplainedBindException(ChannelBindException failure) {
      super(failure.localHost(), failure.localPort(), failure.getCause());
    }

    @Override
    public @Nullable String getMessage() {
      Throwable cause = getCause();
      return cause == null ? super.getMessage() : super.getMessage() + ": " + Text.reason(cause);
    }
  }
}
