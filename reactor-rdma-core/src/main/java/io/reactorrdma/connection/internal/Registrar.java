package io.reactorrdma.connection.internal;

import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.VerbsProvider;
import io.reactorrdma.verbs.internal.Window;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Has the control thread make and free one connection's regions and windows. Thread-safe. */
public final class Registrar {
  private final VerbsProvider provider;
  private final ConnectionResources resources;

  Registrar(VerbsProvider provider, ConnectionResources resources) {
    this.provider = provider;
    this.resources = resources;
  }

  /** Allocates memory in the connection's protection domain. */
  public CompletableFuture<Lease> allocate(RegionSpec region) {
    return register(() -> MemorySource.of(region), null, () -> {});
  }

  /** Allocates memory of which at first only a part is usable. The budget counts all of it. */
  public CompletableFuture<Lease> allocateInSteps(RegionSpec region, int firstBytes) {
    return register(() -> MemorySource.inSteps(region, firstBytes), null, () -> {});
  }

  /**
   * Registers memory in the connection's protection domain.
   *
   * @param source called on the control thread
   * @param sharing the group whose domain the connection has joined, if any
   * @param letGo runs once: after a failure, or when the lease has ended and the device no longer
   *     uses the memory on this connection's behalf
   */
  public CompletableFuture<Lease> register(
      Callable<MemorySource> source, @Nullable SharedDomains sharing, Runnable letGo) {
    CompletableFuture<Lease> result = new CompletableFuture<>();
    whileOpen(
            () -> {
              resources.register(source.call(), sharing, letGo, result);
              return true;
            })
        .exceptionally(
            failure -> {
              letGo.run();
              return result.completeExceptionally(failure);
            });
    return result;
  }

  /** Makes a window, not yet bound, and wraps it with the lease that ends it. */
  public <T> CompletableFuture<T> allocateWindow(
      Lease on, long offset, int length, Set<Access> access, BiFunction<Lease, Window, T> wrap) {
    return whileOpen(() -> resources.allocateWindow(on, offset, length, access, wrap));
  }

  /** A late call must not start the control thread again after a shutdown. */
  private <T> CompletableFuture<T> whileOpen(Callable<T> verb) {
    return resources.isGone()
        ? CompletableFuture.failedFuture(ConnectionMemory.closed())
        : provider.submit(verb);
  }

  /** Closes the lease of all memory allocated so far. */
  public CompletableFuture<?> closeLeases() {
    return resources.isGone()
        ? CompletableFuture.completedFuture(null)
        : provider.submit(resources::closeLeases).thenCompose(closed -> closed);
  }
}
