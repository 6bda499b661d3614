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
import reactor.core.Disposable;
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
        context ->
            busyThreads.get() >= maxCalls
                ? Flux.error(
                    new RespException(
                        "BUSY the call was not run, as %d blocking calls are running; raise maxBlockingCalls"
                            .formatted(maxCalls)))
                : handler.subscribeOn(
                    Deadline.from(context).<Scheduler>map(WithDeadline::new).orElse(threads)));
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
      busyThreads.decrementAndGet();
    }
  }

  /**
   * The threads as one call sees them. The deadline goes with each task, and not with a request,
   * which Reactor may make in the middle of another call on the same thread.
   */
  private final class WithDeadline implements Scheduler {
    private final Deadline deadline;

    WithDeadline(Deadline deadline) {
      this.deadline = deadline;
    }

    @Override
    public Disposable schedule(Runnable task) {
      return threads.schedule(scoped(task));
    }

    @Override
    public Worker createWorker() {
      Worker worker = threads.createWorker();
      return new Worker() {
        @Override
        public Disposable schedule(Runnable task) {
          return worker.schedule(scoped(task));
        }

        @Override
        public void dispose() {
          worker.dispose();
        }

        @Override
        public boolean isDisposed() {
          return worker.isDisposed();
        }
      };
    }

    private Runnable scoped(Runnable task) {
      return () -> {
        try (DeadlineScope unused = DeadlineScope.open(deadline::addTo)) {
          task.run();
        }
      };
    }
  }
}
