package io.reactorrdma.connection.internal;

import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A region that is made or being made, and the count of its users. Owned by the control thread,
 * which leaves the pinning of a large region to another thread if the provider has one.
 */
final class Registration {
  private static final Logger log = LoggerFactory.getLogger(Registration.class);
  private static final Executor AT_ONCE = Runnable::run;

  /** Those that connections may share, by domain and {@link MemorySource#identity}. */
  private static final Map<List<?>, Registration> SHARED = new ConcurrentHashMap<>();

  /** It completes on the control thread. If it fails, nobody need {@link #leave}. */
  final CompletableFuture<Region> region = new CompletableFuture<>();

  private final VerbsProvider provider;
  private final long pinnedBytes;
  private final @Nullable Executor otherThread;
  private final @Nullable List<?> key;
  private int users;

  private Registration(VerbsProvider provider, MemorySource source, @Nullable List<?> key) {
    this.provider = provider;
    this.pinnedBytes = source.pinnedBytes();
    this.otherThread = provider.executorFor(source.size());
    this.key = key;
  }

  /** Registers the memory, unless the domain is {@code shared} and has it already. */
  static Registration join(
      VerbsProvider provider,
      PinnedBudget budget,
      ProtectionDomain domain,
      boolean shared,
      MemorySource source)
      throws RdmaException {
    List<?> key = shared && source.identity() != null ? List.of(domain, source.identity()) : null;
    Registration registration = key == null ? null : SHARED.get(key);
    if (registration == null) {
      registration = new Registration(provider, source, key);
      registration.begin(budget, () -> source.verb().registerIn(domain));
    }
    registration.users++;
    return registration;
  }

  private void begin(PinnedBudget budget, Callable<Region> make) throws RdmaException {
    budget.charge(pinnedBytes);
    if (key != null) {
      SHARED.put(key, this);
    }
    call(
        make,
        otherThread,
        (made, failure) -> {
          if (failure == null) {
            region.complete(made);
          } else {
            forget(budget);
            region.completeExceptionally(failure);
          }
        });
  }

  /** Ends one use, and completes on the control thread once that use keeps nothing pinned. */
  CompletableFuture<Void> leave(PinnedBudget budget) {
    if (--users > 0) {
      return CompletableFuture.completedFuture(null);
    }
    forget(budget);
    CompletableFuture<Void> closed = new CompletableFuture<>();
    Callable<Region> close =
        () -> {
          region.join().close();
          return region.join();
        };
    // Under a limit, the next registration may need this memory at once.
    call(
        close,
        budget.limit() == Long.MAX_VALUE ? otherThread : null,
        (unused, failure) -> {
          if (failure != null) {
            log.warn("Cannot close a region", failure);
          }
          closed.complete(null);
        });
    return closed;
  }

  private void forget(PinnedBudget budget) {
    if (key != null) {
      SHARED.remove(key);
    }
    budget.refund(pinnedBytes);
  }

  /** Calls a verb on {@code thread}, or at once if that is null. {@code then} runs on this one. */
  private void call(
      Callable<Region> verb,
      @Nullable Executor thread,
      BiConsumer<Region, @Nullable Throwable> then) {
    CompletableFuture<Region> outcome = new CompletableFuture<>();
    outcome.whenCompleteAsync(then, thread == null ? AT_ONCE : provider.control());
    Runnable task =
        () -> {
          try {
            outcome.complete(verb.call());
          } catch (Throwable e) {
            outcome.completeExceptionally(e);
          }
        };
    try {
      (thread == null ? AT_ONCE : thread).execute(task);
    } catch (OutOfMemoryError noThread) {
      outcome.completeExceptionally(noThread);
    }
  }
}
