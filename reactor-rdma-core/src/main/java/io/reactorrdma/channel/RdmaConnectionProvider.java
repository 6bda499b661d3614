package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.resolver.AddressResolverGroup;
import io.reactorrdma.internal.loop.Loops;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.transport.TransportConfig;
import reactor.util.context.Context;

/**
 * A Reactor Netty pool whose callers wait when the {@linkplain
 * io.reactorrdma.endpoint.RdmaSettings#withPinnedBudget pinned budget} is spent, here or at the
 * server, instead of failing. Thread-safe.
 *
 * <pre>{@code
 * HttpClient.create(RdmaConnectionProvider.wrap(ConnectionProvider.create("prices", 500)))
 *     .runOn(RdmaLoopResources.create())
 * }</pre>
 *
 * <p>Callers get, in order, the connections that others give back, and new ones as memory becomes
 * free. If this process is the one that lacks memory, the pool's idle connections to other servers
 * are closed. A caller fails after 45 seconds, as one does who waits for a full pool.
 */
public final class RdmaConnectionProvider implements ConnectionProvider {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(45);
  private static final int LEAST_LINE = 1024;

  private final ConnectionProvider pool;
  private final MemoryWaits waits;

  /** The open RDMA connections that have been given back at least once. */
  private final Set<Channel> pooled = ConcurrentHashMap.newKeySet();

  RdmaConnectionProvider(ConnectionProvider pool, Duration longestWait) {
    this.pool = pool;
    this.waits =
        new MemoryWaits(
            longestWait,
            (int) Math.min(Integer.MAX_VALUE, Math.max(LEAST_LINE, 2L * pool.maxConnections())),
            this::closeIdle);
  }

  /**
   * Returns a pool that lends the connections of {@code pool}. Disposing of either disposes of
   * both.
   */
  public static ConnectionProvider wrap(ConnectionProvider pool) {
    return requireNonNull(pool, "pool") instanceof RdmaConnectionProvider
        ? pool
        : new RdmaConnectionProvider(pool, LONGEST_WAIT);
  }

  @Override
  public Mono<? extends Connection> acquire(
      TransportConfig config,
      ConnectionObserver observer,
      @Nullable Supplier<? extends SocketAddress> remoteAddress,
      @Nullable AddressResolverGroup<?> resolver) {
    return Mono.defer(
        () -> {
          SocketAddress server =
              requireNonNull(requireNonNull(remoteAddress, "remoteAddress").get(), "remoteAddress");
          return waits.around(
              server, pool.acquire(config, new Watcher(server, observer), () -> server, resolver));
        });
  }

  private void closeIdle() {
    for (Channel channel : pooled) {
      Loops.offer(
          channel.eventLoop(),
          () -> {
            if (ChannelOperations.get(channel) == null) {
              Connection.from(channel).markPersistent(false).channel().close();
            }
          });
    }
  }

  @Override
  public void disposeWhen(SocketAddress remoteAddress) {
    pool.disposeWhen(remoteAddress);
  }

  @Override
  public Mono<Void> disposeLater() {
    return Mono.fromRunnable(waits::failAll).then(pool.disposeLater());
  }

  @Override
  public boolean isDisposed() {
    return pool.isDisposed();
  }

  @Override
  public int maxConnections() {
    return pool.maxConnections();
  }

  @Override
  public @Nullable Map<SocketAddress, Integer> maxConnectionsPerHost() {
    return pool.maxConnectionsPerHost();
  }

  /** Returns a builder like the wrapped pool's. Wrap what it builds. */
  @Override
  public ConnectionProvider.@Nullable Builder mutate() {
    return pool.mutate();
  }

  @Override
  public @Nullable String name() {
    return pool.name();
  }

  /** Lets a caller go whenever there may be a connection for it. */
  private final class Watcher implements ConnectionObserver {
    private final SocketAddress server;
    private final ConnectionObserver next;

    Watcher(SocketAddress server, ConnectionObserver next) {
      this.server = server;
      this.next = next;
    }

    @Override
    public Context currentContext() {
      return next.currentContext();
    }

    @Override
    public void onUncaughtException(Connection connection, Throwable error) {
      next.onUncaughtException(connection, error);
    }

    @Override
    public void onStateChange(Connection connection, State state) {
      next.onStateChange(connection, state);
      Channel channel = connection.channel();
      if (state == State.RELEASED
          && channel instanceof RdmaSocketChannel stream
          && stream.provider() != null
          && pooled.add(channel)) {
        channel.closeFuture().addListener(closed -> pooled.remove(channel));
      }
      if (state == State.RELEASED || state == State.CONNECTED || state == State.DISCONNECTING) {
        waits.admitOne(server);
      }
    }
  }
}
