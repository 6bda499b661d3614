package io.reactorrdma.service;

import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Gives each blocking call a thread at once, or refuses it. Nothing is queued, so no call waits for
 * another. Reactor's bounded elastic scheduler cannot do that: it queues a task behind a busy
 * thread. Idle threads end by themselves, so there is nothing to close. Thread-safe.
 */
final class BlockingCalls {
  /** Reactor's own switch, which Spring Boot sets from {@code spring.threads.virtual.enabled}. */
  private static final String VIRTUAL = "reactor.schedulers.defaultBoundedElasticOnVirtualThreads";

  private static final String THREAD_NAME = "reactor-rdma-blocking-";
  private static final int PLATFORM_CALLS = 2048;
  private static final int VIRTUAL_CALLS = 16_384;
  private static final long IDLE_SECONDS = 10;

  private final AtomicInteger busyThreads = new AtomicInteger();
  private final int maxCalls;
  private final Scheduler threads;

  /** Takes the most calls that may run at once, or null for the default. */
  BlockingCalls(@Nullable Integer maxCalls) {
    boolean virtual = Boolean.getBoolean(VIRTUAL) && Runtime.version().feature() >= 21;
    this.maxCalls = maxCalls != null ? maxCalls : virtual ? VIRTUAL_CALLS : PLATFORM_CALLS;
    threads =
        Schedulers.fromExecutorService(
            virtual ? new Pool(virtualThreads(), 0) : new Pool(platformThreads(), IDLE_SECONDS),
            "reactor-rdma-blocking");
  }

  /**
   * Subscribes to a handler, and requests from it, on threads that have the call's deadline.
   * Cancelling interrupts them. Only a new call is refused, never a stream that has begun.
   */
  <T> Flux<T> run(Flux<T> handler) {
    return Flux.deferContextual(
        context -> {
          if (busyThreads.get() >= maxCalls) {
            return Flux.error(
                new RespException(
                    "BUSY the call was not run, as %d blocking calls are running; raise maxBlockingCalls"
                        .formatted(maxCalls)));
          }
          Deadline deadline = Deadline.from(context).orElse(null);
          if (deadline == null) {
            return handler.subscribeOn(threads);
          }
          // Both run in the pool's tasks, and the pool closes the scopes after each task.
          Runnable lend = () -> DeadlineScope.open(deadline::addTo);
          return handler.doFirst(lend).doOnRequest(count -> lend.run()).subscribeOn(threads);
        });
  }

  private static ThreadFactory platformThreads() {
    AtomicInteger made = new AtomicInteger();
    return task -> {
      // What the event loop's thread happens to hold is not the call's to inherit.
      Thread thread = new Thread(null, task, THREAD_NAME + made.incrementAndGet(), 0, false);
      thread.setDaemon(true);
      return thread;
    };
  }

  private static ThreadFactory virtualThreads() {
    try {
      Class<?> builder = Class.forName("java.lang.Thread$Builder");
      Object virtual = Thread.class.getMethod("ofVirtual").invoke(null);
      builder.getMethod("name", String.class, long.class).invoke(virtual, THREAD_NAME, 1L);
      return (ThreadFactory) builder.getMethod("factory").invoke(virtual);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("This JVM has no virtual threads; unset " + VIRTUAL, e);
    }
  }

  /** Counts threads and not calls, since a cancelled call may ignore its interrupt. */
  private final class Pool extends ThreadPoolExecutor {
    Pool(ThreadFactory factory, long idleSeconds) {
      super(0, Integer.MAX_VALUE, idleSeconds, TimeUnit.SECONDS, new SynchronousQueue<>(), factory);
    }

    @Override
    public void execute(Runnable task) {
      busyThreads.incrementAndGet();
      try {
        super.execute(task);
      } catch (RuntimeException | OutOfMemoryError e) {
        busyThreads.decrementAndGet();
        throw new RejectedExecutionException("The system has no thread for a blocking call", e);
      }
    }

    @Override
    protected void afterExecute(Runnable task, @Nullable Throwable thrown) {
      for (DeadlineScope scope; (scope = DeadlineScope.current()) != null; ) {
        scope.close();
      }
      busyThreads.decrementAndGet();
    }
  }
}
