package io.reactorrdma.client;

import java.io.IOException;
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

  private volatile boolean cancelled;
  private volatile boolean delivered;

  private Acquisition() {}

  /** Returns a Mono that subscribes to {@code source} until that gives a usable connection. */
  static Mono<Connection> from(Mono<? extends Connection> source) {
    return Mono.defer(() -> new Acquisition().start(source));
  }

  private Mono<Connection> start(Mono<? extends Connection> source) {
    return usable(source, MAX_STALE)
        .doOnNext(connection -> delivered = true)
        .doOnCancel(() -> cancelled = true)
        .doOnDiscard(Connection.class, this::onDiscard);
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

  /** The handler inherits this hook, and the connections that it discards are its own affair. */
  private void onDiscard(Connection connection) {
    if (cancelled && !delivered) {
      connection.dispose();
    }
  }
}
