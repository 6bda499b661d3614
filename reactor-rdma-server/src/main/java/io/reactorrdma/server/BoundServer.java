package io.reactorrdma.server;

import io.netty.channel.Channel;
import io.reactorrdma.internal.LibrarySchedulers;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** A server's listeners, which are one or two, and its connections. Thread-safe. */
final class BoundServer implements DisposableServer {
  /** How long closing may take once the timeout has passed. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  /** A listener closes at once, unless its loop is held up. */
  private static final Duration STUCK = Duration.ofSeconds(10);

  private static final long LONGEST_NS = TimeUnit.DAYS.toNanos(3650);

  private final Supplier<List<DisposableServer>> listeners;
  private final Runnable onStop;
  private final OpenConnections connections;

  /**
   * The RDMA listener, if there is one, comes first. {@code onStop} runs before they are closed.
   */
  BoundServer(
      Supplier<List<DisposableServer>> listeners, Runnable onStop, OpenConnections connections) {
    this.listeners = listeners;
    this.onStop = onStop;
    this.connections = connections;
  }

  private DisposableServer first() {
    return listeners.get().get(0);
  }

  /** Returns the RDMA listener, unless only the TCP one is open. */
  @Override
  public Channel channel() {
    return listeners.get().stream()
        .filter(listener -> !listener.isDisposed())
        .findFirst()
        .orElse(first())
        .channel();
  }

  @Override
  public SocketAddress address() {
    return first().address();
  }

  @Override
  public String host() {
    return first().host();
  }

  @Override
  public int port() {
    return first().port();
  }

  @Override
  public String path() {
    return first().path();
  }

  @Override
  public Mono<Void> onDispose() {
    // Twice, since an RDMA listener may have been opened meanwhile.
    return Mono.defer(
            () -> Mono.when(listeners.get().stream().map(DisposableServer::onDispose).toList()))
        .repeat(1)
        .then();
  }

  @Override
  public void dispose() {
    stop(DisposableServer::dispose);
  }

  @Override
  public void disposeNow() {
    stop(DisposableServer::disposeNow);
  }

  private void stop(Consumer<DisposableServer> close) {
    onStop.run();
    List<DisposableServer> all = listeners.get();
    // TCP first, so that no client falls back to a server that is going.
    for (int i = all.size() - 1; i >= 0; i--) {
      close.accept(all.get(i));
    }
  }

  @Override
  public void disposeNow(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("timeout must be 0 or more, not " + timeout);
    }
    long timeoutNs = Math.min(TimeUnit.NANOSECONDS.convert(timeout), LONGEST_NS);
    dispose();
    Mono<Void> stuck =
        Mono.error(
            () ->
                new IllegalStateException(
                    "The server at %s has not stopped listening. Is its event loop blocked?"
                        .formatted(address())));
    Mono.when(
            onDispose().timeout(STUCK.plusNanos(timeoutNs), stuck, LibrarySchedulers.PARALLEL),
            connections
                .drain(timeoutNs)
                .timeout(LAST_WAIT.plusNanos(timeoutNs), Mono.empty(), LibrarySchedulers.PARALLEL))
        .block();
  }
}
