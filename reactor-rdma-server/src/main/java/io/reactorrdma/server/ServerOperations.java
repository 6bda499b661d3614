package io.reactorrdma.server;

import io.reactorrdma.channel.internal.transport.StreamOperations;
import java.io.IOException;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;

/** A server's connection, whose input a stop can fail. Owned by its event loop. */
final class ServerOperations extends StreamOperations {
  ServerOperations(Connection connection, ConnectionObserver observer) {
    super(connection, observer);
  }

  /** Fails {@code receive()} after what has been read, so that a close cannot complete it. */
  void failInput(IOException cause) {
    if (!isInboundCancelled() && !isInboundComplete()) {
      onInboundError(cause);
    }
  }
}
