package io.reactorrdma.connection.internal;

import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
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

  /**
   * Registers the memory, unless {@code sharing} has it already. Unless this throws, it completes
   * {@code result}, at once or later, and runs {@code letGo} once this connection has no more use
   * for the memory.
   */
  void register(
      ProtectionDomain domain,
      MemorySource source,
      @Nullable SharedDomains sharing,
      Runnable letGo,
      CompletableFuture<Lease> result)
      throws IOException {
    Registration registration = findOrBegin(domain, source, sharing);
    registration.users++;
    await(
        registration.region,
        Runnable::run,
        (region, failure) -> {
          if (region == null) {
            letGo.run();
            result.completeExceptionally(failure);
            return;
          }
          Lease lease = lease(result, region, () -> leave(registration, region, letGo));
          if (ended) {
            lease.close();
            result.completeExceptionally(closed());
          } else {
            result.complete(lease);
          }
        });
  }

  private Registration findOrBegin(
      ProtectionDomain domain, MemorySource source, @Nullable SharedDomains sharing)
      throws IOException {
    if (sharing == null || source.identity() == null) {
      return begin(domain, source);
    }
    Object key = List.of(domain, source.identity());
    Registration found = sharing.registrations.get(key);
    if (found != null) {
      return found;
    }
    Registration begun = begin(domain, source);
    sharing.registrations.put(key, begun);
    begun.unlist = () -> sharing.registrations.remove(key);
    return begun;
  }

  private Registration begin(ProtectionDomain domain, MemorySource source) throws IOException {
    long cost = source.pinnedBytes();
    Executor other = provider.executorFor(source.size());
    Registration registration = new Registration(cost, other);
    PinnedBudget.Maker<Region> make = () -> source.verb().registerIn(domain);
    if (other == null) {
      registration.region.complete(budget.charge(cost, make));
      return registration;
    }
    budget.charge(cost);
    runOn(
        other,
        make,
        (region, failure) -> {
          if (region == null) {
            budget.refund(cost);
            registration.unlist.run();
            registration.region.completeExceptionally(failure);
          } else {
            registration.region.complete(region);
          }
        });
    return registration;
  }

  private void leave(Registration registration, Region region, Runnable letGo) {
    if (--registration.users > 0) {
      letGo.run();
      return;
    }
    registration.unlist.run();
    budget.refund(registration.pinnedBytes);
    // Under a limit, the next registration may need this memory at once.
    if (registration.executor == null || budget.limit() != Long.MAX_VALUE) {
      region.close();
      letGo.run();
      return;
    }
    runOn(
        registration.executor,
        () -> {
          region.close();
          return region;
        },
        (closed, failure) -> letGo.run());
  }

  private void runOn(
      Executor other,
      PinnedBudget.Maker<Region> call,
      BiConsumer<@Nullable Region, @Nullable Throwable> then) {
    CompletableFuture<Region> outcome = new CompletableFuture<>();
    await(outcome, provider.control(), then);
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

  /**
   * Keeps this connection in its domain until {@code then} has had the outcome, on {@code thread}.
   */
  private void await(
      CompletableFuture<Region> outcome,
      Executor thread,
      BiConsumer<@Nullable Region, @Nullable Throwable> then) {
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
        thread);
  }

  /** Makes a window, whose lease keeps the region's from ending. */
  <T> T allocateWindow(
      ProtectionDomain domain,
      Lease on,
      long offset,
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
