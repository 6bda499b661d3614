package io.reactorrdma.client;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.internal.TransportDefaults;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaProvider;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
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
    return new RdmaClient(new RdmaClientConfig());
  }

  /** Sets what to do with each connection, which is closed when the returned publisher ends. */
  public RdmaClient handle(
      BiFunction<? super NettyInbound, ? super NettyOutbound, ? extends Publisher<Void>> handler) {
    return doOnConnected(TransportDefaults.applying(handler));
  }

  /** Changes the RDMA settings, as in {@code settings(s -> s.withWindowMemory(1 << 20))}. */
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

  @Override
  public RdmaClient port(int port) {
    if (port < 1 || port > 65535) {
      throw new IllegalArgumentException("port must be from 1 to 65535, not " + port);
    }
    return super.port(port);
  }

  @Override
  public Mono<? extends Connection> connect() {
    return super.connect();
  }

  @Override
  public Connection connectNow() {
    return super.connectNow();
  }

  @Override
  public Connection connectNow(Duration timeout) {
    return super.connectNow(timeout);
  }

  @Override
  public RdmaClientConfig configuration() {
    return config;
  }

  @Override
  protected RdmaClient duplicate() {
    return new RdmaClient(new RdmaClientConfig(config));
  }
}
