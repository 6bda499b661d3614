package io.reactorrdma.server;

import io.netty.channel.Channel;
import io.reactorrdma.internal.LibrarySchedulers;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** A server's listeners, which are one or two, and its connections. Thread-safe. */
final class BoundServer implements DisposableServer {
  /** How long closing may take once the timeout has passed. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  /** A listener closes at once, unless its loop is held up. */
  private static final Duration STUCK = Duration.ofSeconds(10);

  private static final long LONGEST_NS = TimeUnit.DAYS.toNanos(3650);

  private final List<DisposableServer> listeners;
  private final OpenConnections connections;
  private volatile boolean stopped;

  /** The RDMA listener, if there is one, comes first. */
  BoundServer(List<DisposableServer> listeners, OpenConnections connections) {
    this.listeners = listeners;
    this.connections = connections;
  }

  /** Tells whether the owner has asked it to stop. */
  boolean wasStopped() {
    return stopped;
  }

  /** Returns the RDMA listener, unless only the TCP one is open. */
  @Override
  public Channel channel() {
    return listeners.stream()
        .filter(listener -> !listener.isDisposed())
        .findFirst()
        .orElse(listeners.get(0))
        .channel();
  }

  @Override
  public SocketAddress address() {
    return listeners.get(0).address();
  }

  @Override
  public String host() {
    return listeners.get(0).host();
  }

  @Override
  public int port() {
    return listeners.get(0).port();
  }

  @Override
  public String path() {
    return listeners.get(0).path();
  }

  @Override
  public Mono<Void> onDispose() {
    return Mono.when(listeners.stream().map(DisposableServer::onDispose).toList());
  }

  @Override
  public void dispose() {
    stopped = true;
    // TCP first, so that no client falls back to a server that is going.
    for (int i = listeners.size() - 1; i >= 0; i--) {
      listeners.get(i).dispose();
    }
  }

  @Override
  public void disposeNow() {
    stopped = true;
    for (int i = listeners.size() - 1; i >= 0; i--) {
      listeners.get(i).disposeNow();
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
