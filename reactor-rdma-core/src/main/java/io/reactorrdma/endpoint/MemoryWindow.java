package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.verbs.internal.Window;

/**
 * A key to part of a region that can be taken back: by the peer, with {@link
 * WorkRequest#sendWithInvalidate}, or by closing it. Thread-safe.
 */
public final class MemoryWindow implements AutoCloseable {
  final Lease lease;
  final Window window;
  private final RemoteRegion descriptor;

  MemoryWindow(Lease lease, Window window, RemoteRegion descriptor) {
    this.lease = lease;
    this.window = window;
    this.descriptor = descriptor;
  }

  /** Returns what the peer needs in order to reach the window. */
  public RemoteRegion descriptor() {
    return descriptor;
  }

  /**
   * Destroys the window a moment later, without blocking. Its region stays registered until then. A
   * second call does nothing.
   */
  @Override
  public void close() {
    lease.close();
  }
}
