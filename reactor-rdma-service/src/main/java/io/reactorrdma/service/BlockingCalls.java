package io.reactorrdma.service;

import io.reactorrdma.server.resp.Request;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * Runs a bounded number of blocking calls at once, keeps a bounded queue of others, and refuses the
 * rest. Reactor's bounded elastic scheduler will not do: it queues a task behind one busy thread
 * while others are free. Idle threads end by themselves, so there is nothing to close. Thread-safe.
 */
final class BlockingCalls {
  /** Null stands for a default. */
  record Settings(@Nullable Executor executor, @Nullable Integer maxRunning, int maxQueued) {}

  static final Settings DEFAULTS = new Settings(null, null, 1024);

  private static final String THREAD_NAME = "reactor-rdma-blocking-";
  private static final int PLATFORM_CALLS = 2048;
  private static final int VIRTUAL_CALLS = 16_384;
  private static final long IDLE_SECONDS = 10;

  /** Not a call's own threads, which may all be waiting for their uploads. */
  private static final Scheduler UPLOADS =
      Schedulers.fromExecutor(
          Runtime.version().feature() >= 21 ? virtualThreads() : platformThreads());

  final Settings settings;

  private final Executor executor;
  private final int maxRunning;
  private final Scheduler threads = Schedulers.fromExecutorService(new Tasks(), "blocking");

  // Guarded by the queue. It counts tasks and not calls, as a call may ignore its interrupt.
  private final Queue<Runnable> queue = new ArrayDeque<>();
  private int running;

  BlockingCalls(Settings settings) {
    this.settings = settings;
    boolean virtual = settings.executor == null && Runtime.version().feature() >= 21;
    executor =
        settings.executor != null
            ? settings.executor
            : virtual ? virtualThreads() : platformThreads();
    maxRunning =
        settings.maxRunning != null
            ? settings.maxRunning
            : virtual ? VIRTUAL_CALLS : PLATFORM_CALLS;
  }

  /**
   * Subscribes to a handler, and requests from it, on threads that may block. Cancelling interrupts
   * them. Only a new call is refused for the bounds, never a stream that has begun.
   *
   * @param within runs a task with what the thread must have of the call's context
   */
  <T> Flux<T> run(Request request, Flux<T> handler, BiConsumer<ContextView, Runnable> within) {
    return Flux.deferContextual(
        context -> {
          if (isFull()) {
            return Flux.error(
                busy(
                    request,
                    "%d blocking calls are running and %d waiting; raise maxBlockingCalls or maxQueuedCalls"
                        .formatted(maxRunning, settings.maxQueued)));
          }
          AtomicBoolean started = new AtomicBoolean();
          return Flux.defer(
                  () -> {
                    // Such as an executor that, when it is full, has its caller run the task.
                    if (Schedulers.isInNonBlockingThread()) {
                      throw new RejectedExecutionException();
                    }
                    started.set(true);
                    return handler;
                  })
              .subscribeOn(new OfCall(threads, context, within))
              .onErrorMap(
                  error -> error instanceof RejectedExecutionException && !started.get(),
                  error -> busy(request, "the executor of blocking calls has no thread for it"));
        });
  }

  /** Returns where a blocking call's upload is signalled, since its operators may block too. */
  static Scheduler forUpload(ContextView context, BiConsumer<ContextView, Runnable> within) {
    return new OfCall(UPLOADS, context, within);
  }

  private static RuntimeException busy(Request request, String reason) {
    return request.notRun("BUSY the call was not run, as " + reason);
  }

  private boolean isFull() {
    synchronized (queue) {
      if (running < maxRunning || queue.size() < settings.maxQueued) {
        return false;
      }
      queue.removeIf(task -> task instanceof Future<?> future && future.isCancelled());
      return queue.size() >= settings.maxQueued;
    }
  }

  /** Takes the next task for a thread that has finished one, or else gives up its place. */
  private @Nullable Runnable next() {
    synchronized (queue) {
      Runnable task = queue.poll();
      if (task == null) {
        running--;
      }
      return task;
    }
  }

  private void work(Runnable first) {
    // Each task is a FutureTask, which throws nothing.
    for (Runnable task = first; task != null; task = next()) {
      task.run();
      if (task instanceof Future<?> future && future.isCancelled()) {
        Thread.interrupted();
      }
    }
  }

  private static Executor platformThreads() {
    AtomicInteger made = new AtomicInteger();
    ThreadFactory factory =
        task -> {
          // What the event loop's thread happens to hold is not the call's to inherit.
          Thread thread = new Thread(null, task, THREAD_NAME + made.incrementAndGet(), 0, false);
          thread.setDaemon(true);
          return thread;
        };
    return new ThreadPoolExecutor(
        0, Integer.MAX_VALUE, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), factory);
  }

  private static Executor virtualThreads() {
    try {
      Class<?> builder = Class.forName("java.lang.Thread$Builder");
      Object virtual = Thread.class.getMethod("ofVirtual").invoke(null);
      builder.getMethod("name", String.class, long.class).invoke(virtual, THREAD_NAME, 1L);
      builder.getMethod("inheritInheritableThreadLocals", boolean.class).invoke(virtual, false);
      ThreadFactory factory = (ThreadFactory) builder.getMethod("factory").invoke(virtual);
      return task -> factory.newThread(task).start();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Every JVM since 21 has virtual threads", e);
    }
  }

  /** The executor behind its bound. As a service it gives Reactor tasks that it can interrupt. */
  private final class Tasks extends AbstractExecutorService {
    @Override
    public void execute(Runnable task) {
      synchronized (queue) {
        if (running >= maxRunning) {
          queue.add(task);
          return;
        }
        running++;
      }
      try {
        executor.execute(() -> work(task));
      } catch (RuntimeException | OutOfMemoryError e) {
        synchronized (queue) {
          running--;
        }
        throw new RejectedExecutionException("There is no thread for a blocking call", e);
      }
    }

    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow() {
      return List.of();
    }

    @Override
    public boolean isShutdown() {
      return false;
    }

    @Override
    public boolean isTerminated() {
      return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
      return false;
    }
  }

  /**
   * The threads as one call sees them. Its context goes with each task, and not with a request,
   * which Reactor may make in the middle of another call on the same thread.
   */
  private static final class OfCall implements Scheduler {
    private final Scheduler threads;
    private final ContextView context;
    private final BiConsumer<ContextView, Runnable> within;

    OfCall(Scheduler threads, ContextView context, BiConsumer<ContextView, Runnable> within) {
      this.threads = threads;
      this.context = context;
      this.within = within;
    }

    @Override
    public Disposable schedule(Runnable task) {
      return threads.schedule(() -> within.accept(context, task));
    }

    @Override
    public Worker createWorker() {
      Worker worker = threads.createWorker();
      return new Worker() {
        @Override
        public Disposable schedule(Runnable task) {
          return worker.schedule(() -> within.accept(context, task));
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
  }
}
