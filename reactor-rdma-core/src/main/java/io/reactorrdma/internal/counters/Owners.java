package io.reactorrdma.internal.counters;

import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The connections, listeners and requests that hold a provider's handles or need its control
 * thread. A shutdown closes them, and stops that thread only when none is left. Thread-safe.
 */
public final class Owners {
  private final IdentityHashMap<CompletableFuture<Void>, Runnable> open = new IdentityHashMap<>();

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

  /** Returns a future for each present owner, which completes when that owner has gone. */
  public synchronized List<CompletableFuture<Void>> present() {
    return List.copyOf(open.keySet());
  }

  /** Closes those that there are now, and completes when they have all gone. */
  public CompletableFuture<Void> closeAll() {
    IdentityHashMap<CompletableFuture<Void>, Runnable> now;
    synchronized (this) {
      now = new IdentityHashMap<>(open);
    }
    now.values().forEach(Runnable::run);
    return CompletableFuture.allOf(now.keySet().toArray(CompletableFuture<?>[]::new));
  }

  /** Takes the action while there is no owner, and returns its result; or else returns null. */
  public synchronized <T> @Nullable T ifEmpty(Supplier<T> action) {
    return open.isEmpty() ? action.get() : null;
  }
}
