package io.reactorrdma.client;

import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;

/**
 * Stands before a client's handler and callbacks. It hides stale loans from them, and closes a
 * connection on which they throw, which Reactor Netty's client would leave open. Immutable.
 */
record ClientObserver(ConnectionObserver callbacks, @Nullable Acquisition acquisition)
    implements ConnectionObserver {
  @Override
  public void onStateChange(Connection connection, State state) {
    if (state == State.CONFIGURED && acquisition != null) {
      acquisition.onConfigured(connection);
    }
    if (PooledOperations.isStale(connection)) {
      return;
    }
    try {
      callbacks.onStateChange(connection, state);
    } catch (Throwable thrown) {
      // In any other state the connection has ended, or may be another borrower's already.
      if (state == State.CONFIGURED) {
        connection.channel().close();
      }
      throw thrown;
    }
  }

  @Override
  public void onUncaughtException(Connection connection, Throwable error) {
    if (error instanceof Error) {
      connection.channel().close();
    }
    callbacks.onUncaughtException(connection, error);
  }
}
