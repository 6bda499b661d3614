package io.reactorrdma.client;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.FutureMono;

/**
 * One subscriber's wait for a connection. It passes over pooled connections whose end is known, and
 * closes a connection that arrives after the subscriber has cancelled. Thread-safe.
 */
final class Acquisition {
  /** Each stale connection leaves the pool, so only a server that closes them all reaches this. */
  private static final int MAX_STALE = 128;

  /** Completes with true at the delivery, or with false at a cancel, whichever comes first. */
  private final CompletableFuture<Boolean> delivered = new CompletableFuture<>();

  /** Returns a Mono that subscribes to {@code source} until that gives a usable connection. */
  Mono<Connection> from(Mono<? extends Connection> source) {
    return usable(source, MAX_STALE)
        .doOnNext(connection -> delivered.complete(true))
        .doOnCancel(() -> delivered.complete(false));
  }

  /**
   * Takes each connection that is made or lent for this wait. Reactor Netty's sink may drop one
   * that meets a cancel without calling the discard hook, so the observer reports them.
   */
  void onConfigured(Connection connection) {
    delivered.thenAccept(
        taken -> {
          if (!taken) {
            connection.dispose();
          }
        });
  }

  private static Mono<Connection> usable(Mono<? extends Connection> source, int attempts) {
    return source.flatMap(
        connection -> {
          if (!PooledOperations.isStale(connection)) {
            return Mono.just(connection);
          }
          connection.channel().close();
          // After the close, which is when the pool has room for another.
          return attempts > 1
              ? FutureMono.from(connection.channel().closeFuture())
                  .then(usable(source, attempts - 1))
              : Mono.error(
                  new IOException(
                      "The server closed " + MAX_STALE + " pooled connections in a row"));
        });
  }
}
