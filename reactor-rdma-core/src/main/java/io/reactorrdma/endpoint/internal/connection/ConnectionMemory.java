package io.reactorrdma.endpoint.internal.connection;

import io.reactorrdma.endpoint.internal.memory.Lease;
import io.reactorrdma.endpoint.internal.memory.PinnedBudget;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Loops;
import io.reactorrdma.verbs.internal.Pages;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.VerbsProvider;
import io.reactorrdma.verbs.internal.Window;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A connection's regions and windows. Owned by the provider's control thread, which leaves the
 * pinning of a large region to another thread if the provider has one.
 */
final class ConnectionMemory {
  private final VerbsProvider provider;
  private final PinnedBudget budget;
  private final Runnable onFreed;
  private final IdentityHashMap<Object, Lease> leases = new IdentityHashMap<>();
  private final Set<Window> windows = new HashSet<>();

  /** One for each call that another thread is making. It completes back on the control thread. */
  private final List<CompletableFuture<Void>> elsewhere = new ArrayList<>();

  private boolean ended;

  /** {@code onFreed} runs whenever the last of the memory may have gone. */
  ConnectionMemory(VerbsProvider provider, PinnedBudget budget, Runnable onFreed) {
    this.provider = provider;
    this.budget = budget;
    this.onFreed = onFreed;
  }

  static RdmaException closed() {
    return new RdmaException("Cannot register memory: the connection is closed");
  }

  /** Completes {@code result}, at once or later, unless it throws. */
  void allocate(ProtectionDomain domain, RegionSpec spec, CompletableFuture<Lease> result)
      throws IOException {
    long cost = Pages.HOST.pinned(spec);
    Executor other = provider.executorFor(spec.size());
    if (other == null) {
      result.complete(leaseOf(budget.charge(cost, () -> domain.allocate(spec)), cost, null));
      return;
    }
    budget.charge(cost);
    runOn(
        other,
        () -> domain.allocate(spec),
        (region, failure) -> {
          if (region == null) {
            budget.refund(cost);
            result.completeExceptionally(failure);
          } else if (ended) {
            leaseOf(region, cost, other).close();
            result.completeExceptionally(closed());
          } else {
            result.complete(leaseOf(region, cost, other));
          }
        });
  }

  private Lease leaseOf(Region region, long cost, @Nullable Executor other) {
    return lease(
        region,
        region,
        () -> {
          budget.refund(cost);
          // Under a limit, the next registration may need this memory at once.
          if (other == null || budget.limit() != Long.MAX_VALUE) {
            region.close();
            return;
          }
          runOn(
              other,
              () -> {
                region.close();
                return region;
              },
              (closed, failure) -> {});
        });
  }

  private void runOn(
      Executor other,
      PinnedBudget.Maker<Region> call,
      BiConsumer<@Nullable Region, @Nullable Throwable> then) {
    CompletableFuture<Region> outcome = new CompletableFuture<>();
    CompletableFuture<Void> back = new CompletableFuture<>();
    elsewhere.add(back);
    outcome.whenCompleteAsync(
        (region, failure) -> {
          try {
            then.accept(region, failure);
          } finally {
            elsewhere.removeIf(back::equals);
            onFreed.run();
            back.complete(null);
          }
        },
        provider.control());
    Runnable task =
        () -> {
          try {
            outcome.complete(call.make());
          } catch (Throwable e) {
            outcome.completeExceptionally(e);
          }
        };
    try {
      other.execute(task);
    } catch (OutOfMemoryError noThread) {
      outcome.completeExceptionally(noThread);
    }
  }

  /** Makes a window, whose lease keeps the region's from ending. */
  <T> T allocateWindow(
      ProtectionDomain domain,
      Lease on,
      int offset,
      int length,
      Set<Access> access,
      BiFunction<Lease, Window, T> wrap)
      throws IOException {
    if (!on.acquire()) {
      throw new IllegalStateException("The region is closed");
    }
    try {
      Window window = domain.allocateWindow(on.region(), offset, length, access);
      windows.add(window);
      Runnable free =
          () -> {
            if (windows.remove(window)) {
              window.close();
            }
            on.release();
          };
      return wrap.apply(lease(window, on.region(), free), window);
    } catch (IOException | RuntimeException e) {
      on.release();
      throw e;
    }
  }

  private Lease lease(Object handle, Region region, Runnable free) {
    Runnable onControl =
        () -> {
          free.run();
          leases.remove(handle);
          onFreed.run();
        };
    Lease lease = new Lease(region, () -> Loops.run(provider.control(), onControl));
    leases.put(handle, lease);
    return lease;
  }

  /**
   * The connection is over. A queue pair cannot be destroyed while a window is bound through it.
   */
  void end() {
    ended = true;
    windows.forEach(Window::close);
    windows.clear();
  }

  /** Closes every lease, and completes when no other thread is still making or freeing a region. */
  CompletableFuture<Void> closeLeases() {
    List.copyOf(leases.values()).forEach(Lease::close);
    return whenNothingIsElsewhere();
  }

  private CompletableFuture<Void> whenNothingIsElsewhere() {
    return elsewhere.isEmpty()
        ? CompletableFuture.completedFuture(null)
        : elsewhere.get(0).thenCompose(back -> whenNothingIsElsewhere());
  }

  boolean isEmpty() {
    return leases.isEmpty() && elsewhere.isEmpty();
  }
}
