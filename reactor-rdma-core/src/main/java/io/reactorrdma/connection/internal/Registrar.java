package io.reactorrdma.connection.internal;

import io.reactorrdma.connection.internal.ConnectionPlan.Membership;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Device;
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
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection's place in a protection domain, and its regions and memory windows there. They may
 * outlive the queue pair. Any thread may call the public methods; the rest is the control thread's.
 */
public final class Registrar {
  private final VerbsProvider provider;
  private final PinnedBudget budget;
  private final Runnable disown;
  private final IdentityHashMap<Object, Lease> leases = new IdentityHashMap<>();
  private final Set<Window> windows = new HashSet<>();

  /** One for each region that is still being made or closed. */
  private final List<CompletableFuture<Void>> pending = new ArrayList<>();

  private @Nullable Membership membership;
  private boolean shared;
  private boolean ended;

  /** Whether all has been freed, after which the control thread may have ended. */
  private volatile boolean gone;

  /** {@code shutDown} begins to free everything, from any thread, when the library is shut down. */
  Registrar(VerbsProvider provider, PinnedBudget budget, Runnable shutDown) {
    this.provider = provider;
    this.budget = budget;
    this.disown = provider.tracker().owners().add(shutDown);
  }

  /** Returns the domain that the connection has {@code joined}, or else makes one of its own. */
  ProtectionDomain enter(Device device, @Nullable Membership joined) throws IOException {
    shared = joined != null;
    if (joined == null) {
      ProtectionDomain own = device.allocateDomain();
      joined = new Membership(own, own::close);
    }
    membership = joined;
    return joined.domain();
  }

  /** Allocates memory in the connection's protection domain. */
  public CompletableFuture<Lease> allocate(RegionSpec region) {
    return register(() -> MemorySource.of(region), () -> {});
  }

  /** Allocates memory of which at first only a part is usable. The budget counts all of it. */
  public CompletableFuture<Lease> allocateInSteps(RegionSpec region, int firstBytes) {
    return register(() -> MemorySource.inSteps(region, firstBytes), () -> {});
  }

  /**
   * Registers memory in the connection's protection domain.
   *
   * @param source called on the control thread
   * @param letGo runs once: after a failure, or when the lease has ended and the device no longer
   *     uses the memory on this connection's behalf
   */
  public CompletableFuture<Lease> register(Callable<MemorySource> source, Runnable letGo) {
    CompletableFuture<Lease> result = new CompletableFuture<>();
    whileOpen(
            () -> {
              Registration registration =
                  Registration.join(provider, budget, openDomain(), shared, source.call());
              await(
                  registration.region, failure -> registered(registration, failure, letGo, result));
              return true;
            })
        .exceptionally(
            failure -> {
              letGo.run();
              return result.completeExceptionally(failure);
            });
    return result;
  }

  private void registered(
      Registration registration,
      @Nullable Throwable failure,
      Runnable letGo,
      CompletableFuture<Lease> result) {
    if (failure != null) {
      letGo.run();
      result.completeExceptionally(failure);
      return;
    }
    Runnable leave = () -> await(registration.leave(budget), unused -> letGo.run());
    if (ended) {
      leave.run();
      result.completeExceptionally(closed());
    } else {
      result.complete(lease(result, registration.region.join(), leave));
    }
  }

  /** Keeps this connection in its domain until {@code then} has heard how the step ended. */
  private void await(CompletableFuture<?> step, Consumer<@Nullable Throwable> then) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    pending.add(done);
    step.whenComplete(
        (unused, failure) -> {
          try {
            then.accept(failure);
          } finally {
            pending.removeIf(done::equals);
            finishIfEmpty();
            done.complete(null);
          }
        });
  }

  /**
   * Makes a window, not yet bound, and wraps it with a lease that keeps the region's from ending.
   */
  public <T> CompletableFuture<T> allocateWindow(
      Lease on, long offset, int length, Set<Access> access, BiFunction<Lease, Window, T> wrap) {
    return whileOpen(
        () -> {
          ProtectionDomain domain = openDomain();
          if (!on.acquire()) {
            throw new IllegalStateException("The region is closed");
          }
          try {
            Window window = domain.allocateWindow(on.region(), offset, length, access);
            windows.add(window);
            return wrap.apply(lease(window, on.region(), () -> closeWindow(window, on)), window);
          } catch (IOException | RuntimeException e) {
            on.release();
            throw e;
          }
        });
  }

  private void closeWindow(Window window, Lease on) {
    if (windows.remove(window)) {
      window.close();
    }
    on.release();
  }

  private Lease lease(Object handle, Region region, Runnable free) {
    Runnable onControl =
        () -> {
          free.run();
          leases.remove(handle);
          finishIfEmpty();
        };
    Lease lease = new Lease(region, () -> Loops.run(provider.control(), onControl));
    leases.put(handle, lease);
    return lease;
  }

  /** A late call must not start the control thread again after a shutdown. */
  private <T> CompletableFuture<T> whileOpen(Callable<T> verb) {
    return gone ? CompletableFuture.failedFuture(closed()) : provider.submit(verb);
  }

  private ProtectionDomain openDomain() throws RdmaException {
    if (membership == null || ended) {
      throw closed();
    }
    return membership.domain();
  }

  private static RdmaException closed() {
    return new RdmaException("Cannot register memory: the connection is closed");
  }

  /** Closes every lease so far, and completes when no region is still being made or closed. */
  public CompletableFuture<?> closeLeases() {
    if (gone) {
      return CompletableFuture.completedFuture(null);
    }
    return provider
        .submit(
            () -> {
              List.copyOf(leases.values()).forEach(Lease::close);
              return whenNothingIsPending();
            })
        .thenCompose(closed -> closed);
  }

  private CompletableFuture<Void> whenNothingIsPending() {
    return pending.isEmpty()
        ? CompletableFuture.completedFuture(null)
        : pending.get(0).thenCompose(done -> whenNothingIsPending());
  }

  /** A queue pair cannot be destroyed while a window is bound through it. */
  void closeWindows() {
    windows.forEach(Window::close);
    windows.clear();
  }

  /** Says that the connection's other handles are gone. The domain goes with the last lease. */
  void end() {
    ended = true;
    finishIfEmpty();
  }

  private void finishIfEmpty() {
    if (ended && !gone && leases.isEmpty() && pending.isEmpty()) {
      if (membership != null) {
        membership.leave().run();
      }
      gone = true;
      disown.run();
    }
  }
}
