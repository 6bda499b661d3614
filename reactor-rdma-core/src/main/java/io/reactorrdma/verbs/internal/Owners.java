package io.reactorrdma.verbs.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The connections, listeners and requests that hold a provider's handles or need its control
 * thread. A shutdown closes them, and stops that thread only when none is left. Thread-safe.
 */
public final class Owners {
  private final Map<CompletableFuture<Void>, Runnable> open = new HashMap<>();

  /**
   * Adds an owner, which must happen before it first asks for the control thread.
   *
   * @param close begins to close the owner; any thread may call it, more than once
   * @return what the owner runs when it holds nothing any more
   */
  public synchronized Runnable add(Runnable close) {
    CompletableFuture<Void> gone = new CompletableFuture<>();
    open.put(gone, close);
    return () -> remove(gone);
  }

  private void remove(CompletableFuture<Void> gone) {
    synchronized (this) {
      open.remove(gone);
    }
    gone.complete(null);
  }

  /** Closes those that there are now, and completes when they have all gone. */
  public CompletableFuture<Void> closeAll() {
    Map<CompletableFuture<Void>, Runnable> now;
    synchronized (this) {
      now = Map.copyOf(open);
    }
    now.values().forEach(Runnable::run);
    return CompletableFuture.allOf(now.keySet().toArray(CompletableFuture<?>[]::new));
  }

  /**
   * Runs the action if there is no owner, and lets none be added meanwhile. Returns whether it ran.
   */
  public synchronized boolean ifEmpty(Runnable action) {
    if (open.isEmpty()) {
      action.run();
    }
    return open.isEmpty();
  }
}
