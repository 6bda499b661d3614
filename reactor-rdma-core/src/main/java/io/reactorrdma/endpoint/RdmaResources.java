package io.reactorrdma.endpoint;

import io.netty.util.concurrent.FastThreadLocal;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.connection.internal.pool.Arena;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.LibraryThreads;
import io.reactorrdma.internal.counters.Owners;
import io.reactorrdma.internal.memory.NativeHeap;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Schedulers;

/**
 * What the library holds for the whole process, or for one class loader: threads, descriptors and
 * files.
 */
public final class RdmaResources {
  private static final long LIMIT_NS = TimeUnit.SECONDS.toNanos(30);

  /** Time for the last timers to run, and for threads whose work is over to exit. */
  private static final long THREAD_EXIT_NS = TimeUnit.SECONDS.toNanos(3);

  /** A listener can take a request while it closes, so one round of closing may not be enough. */
  private static final int ROUNDS = 8;

  /** How long the last holder's own connections may take to finish closing. */
  private static final long CLOSING_NS = TimeUnit.SECONDS.toNanos(3);

  private static int holders;

  private RdmaResources() {}

  /**
   * Says that one of several parts of an application uses the library, as a Spring context does.
   * Disposing of the last such hold calls {@link #shutdown()}, and blocks as that does; on an event
   * loop it leaves the call to a new thread.
   *
   * <p>The shutdown is left out while any listener or connection is still open 3 seconds later,
   * since that may belong to code that knows nothing of the holds.
   *
   * <p>Any thread that may block can call this. It waits for a shutdown that is under way.
   */
  public static synchronized Disposable retain() {
    holders++;
    // A composite disposes of its member once, however often it is asked.
    return Disposables.composite(
        () -> {
          if (mayBlock()) {
            release();
          } else {
            new Thread(RdmaResources::release, "reactor-rdma-shutdown").start();
          }
        });
  }

  private static synchronized void release() {
    if (--holders == 0 && allClosesSoon()) {
      shutdown();
    }
  }

  private static boolean allClosesSoon() {
    long deadlineNs = System.nanoTime() + CLOSING_NS;
    try {
      // Anew after each, since other code may replace one connection by the next.
      for (var open = anyOpen(); open.isPresent(); open = anyOpen()) {
        await(open.get(), deadlineNs);
      }
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } catch (ExecutionException | TimeoutException stillOpen) {
      return false;
    }
  }

  private static Optional<CompletableFuture<Void>> anyOpen() {
    return Stream.concat(
            providers().stream().map(provider -> provider.tracker().owners()),
            Stream.of(DefaultLoops.SOCKETS))
        .flatMap(owners -> owners.present().stream())
        .findAny();
  }

  private static boolean mayBlock() {
    return !Schedulers.isInNonBlockingThread()
        && !LibraryThreads.all().contains(Thread.currentThread());
  }

  private static List<VerbsProvider> providers() {
    return List.of((VerbsProvider) RdmaProvider.shm(), (VerbsProvider) RdmaProvider.disni());
  }

  /**
   * Ends the library's threads, closes its descriptors, frees its registered and shared memory, and
   * waits for all that. Call it when an application stops in a JVM that goes on, as in a servlet
   * container or a Flink job, so that the application's classes can be unloaded. A process that is
   * about to exit need not call it. The Spring Boot starter has it called, through {@link
   * #retain()}.
   *
   * <p>Every RDMA or shared-memory connection, listener and region that is still open is closed at
   * once, without draining, on whichever loops it runs; so is every socket on the default loops.
   * Stop servers first for a graceful end. Dispose of each {@code RespClient} first too, since one
   * that has a subscription or a waiting call reconnects, and of each {@code Cache}. Event loops
   * that the application made are left running.
   *
   * <p>Any later use starts afresh, also through servers, clients and settings that were configured
   * before. Calling this again, or before any use, does nothing.
   *
   * <p>It blocks, for 30 seconds at most, so it must not be called on an event loop.
   *
   * @throws IllegalStateException if called on an event loop, if the thread is interrupted, or if
   *     an event loop is blocked so that its connections cannot be closed. What could not be closed
   *     is left intact, and the call may be repeated.
   */
  public static void shutdown() {
    if (!mayBlock()) {
      throw new IllegalStateException(
          "RdmaResources.shutdown() blocks, so it cannot run on %s. Call it from a thread of the application's own"
              .formatted(Thread.currentThread().getName()));
    }
    try {
      endAll(System.nanoTime() + LIMIT_NS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while shutting reactor-rdma down", e);
    } catch (ExecutionException | TimeoutException e) {
      throw new IllegalStateException(
          "reactor-rdma has not shut down within 30 s. Is a handler blocking an event loop?", e);
    }
  }

  private static synchronized void endAll(long deadlineNs)
      throws InterruptedException, ExecutionException, TimeoutException {
    LibraryThreads.countShutdown();
    LibrarySchedulers.drain();
    try {
      await(DefaultLoops.shutdown(), deadlineNs);
      for (VerbsProvider provider : providers()) {
        stop(provider, deadlineNs);
      }
      Arena.SHARED.keepNothing();
      NativeHeap.trimIfDue();
      awaitThreads();
    } finally {
      LibrarySchedulers.resume();
      if (!(Thread.currentThread() instanceof FastThreadLocalThread)) {
        // What Netty has cached on the caller's thread would keep the application's classes loaded.
        FastThreadLocal.removeAll();
      }
    }
  }

  /** A thread that lives on belongs to a use that began during the shutdown. */
  private static void awaitThreads() throws InterruptedException {
    long exitNs = System.nanoTime() + THREAD_EXIT_NS;
    // The last signals pass through Netty's global executor, and may start a scheduler's thread.
    GlobalEventExecutor.INSTANCE.submit(() -> {}).await(THREAD_EXIT_NS, TimeUnit.NANOSECONDS);
    while (System.nanoTime() - exitNs < 0) {
      Optional<Thread> alive = LibraryThreads.all().stream().filter(Thread::isAlive).findAny();
      if (alive.isEmpty()) {
        return;
      }
      TimeUnit.NANOSECONDS.timedJoin(alive.get(), exitNs - System.nanoTime());
    }
  }

  private static void stop(VerbsProvider provider, long deadlineNs)
      throws InterruptedException, ExecutionException, TimeoutException {
    Owners owners = provider.tracker().owners();
    for (int round = 0; round < ROUNDS; round++) {
      await(owners.closeAll(), deadlineNs);
      CompletableFuture<Void> stopped = owners.ifEmpty(provider::stop);
      if (stopped != null) {
        await(stopped, deadlineNs);
        return;
      }
    }
  }

  private static void await(CompletableFuture<Void> step, long deadlineNs)
      throws InterruptedException, ExecutionException, TimeoutException {
    step.get(deadlineNs - System.nanoTime(), TimeUnit.NANOSECONDS);
  }
}
