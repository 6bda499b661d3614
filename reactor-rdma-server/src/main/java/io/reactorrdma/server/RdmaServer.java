package io.reactorrdma.server;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.internal.TransportDefaults;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaProvider;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableServer;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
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

  /** Sets what to do with each connection, which is closed when the returned publisher ends. */
  public RdmaServer handle(
      BiFunction<? super NettyInbound, ? super NettyOutbound, ? extends Publisher<Void>> handler) {
    return doOnConnection(TransportDefaults.applying(handler));
  }

  /** Changes the RDMA settings, as in {@code settings(s -> s.withWindowMemory(1 << 20))}. */
  public RdmaServer settings(UnaryOperator<RdmaSettings> change) {
    return option(
        RdmaChannelOption.SETTINGS, requireNonNull(change.apply(config.settings()), "settings"));
  }

  /** Listens on this provider alone, whatever the address. */
  public RdmaServer provider(RdmaProvider provider) {
    return settings(settings -> settings.withProvider(provider));
  }

  @Override
  public RdmaServer port(int port) {
    if (port < 0 || port > 65535) {
      throw new IllegalArgumentException("port must be from 0 to 65535, not " + port);
    }
    return super.port(port);
  }

  @Override
  public Mono<? extends DisposableServer> bind() {
    return super.bind().onErrorMap(ChannelBindException.class, ExplainedBindException::new);
  }

  @Override
  public RdmaServerConfig configuration() {
    return config;
  }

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
      return cause == null ? super.getMessage() : super.getMessage() + ": " + cause.getMessage();
    }
  }
}
