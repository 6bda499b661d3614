package io.reactorrdma.server;

import io.reactorrdma.channel.internal.transport.StreamOperations;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;

/** A server's connection, whose input can end before its output. Owned by its event loop. */
final class ServerOperations extends StreamOperations {
  ServerOperations(Connection connection, ConnectionObserver observer) {
    super(connection, observer);
  }

  /** Completes {@code receive()} after what has been read. Whatever comes later is dropped. */
  void endInput() {
    onInboundComplete();
  }
}
