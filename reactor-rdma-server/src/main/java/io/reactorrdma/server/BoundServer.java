package io.reactorrdma.server;

import io.netty.channel.Channel;
import io.reactorrdma.internal.LibrarySchedulers;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** A server's listener and its connections. Thread-safe. */
final class BoundServer implements DisposableServer {
  /** How long closing may take once the timeout has passed. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  /** A listener closes at once, unless its loop is held up. */
  private static final Duration STUCK = Duration.ofSeconds(10);

  private static final long LONGEST_NS = TimeUnit.DAYS.toNanos(3650);

  private final DisposableServer listener;
  private final OpenConnections connections;

  BoundServer(DisposableServer listener, OpenConnections connections) {
    this.listener = listener;
    this.connections = connections;
  }

  @Override
  public Channel channel() {
    return listener.channel();
  }

  @Override
  public SocketAddress address() {
    return listener.address();
  }

  @Override
  public String host() {
    return listener.host();
  }

  @Override
  public int port() {
    return listener.port();
  }

  @Override
  public String path() {
    return listener.path();
  }

  @Override
  public void dispose() {
    listener.dispose();
  }

  @Override
  public void disposeNow() {
    listener.disposeNow();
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
