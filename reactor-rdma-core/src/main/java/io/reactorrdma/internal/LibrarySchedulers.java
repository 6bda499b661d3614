package io.reactorrdma.internal;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import reactor.core.scheduler.NonBlocking;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * The schedulers of the library's timers and hand-offs. Reactor's shared ones would outlive a
 * shutdown, which may not dispose of them, and keep a redeployed application's classes loaded.
 * These are never disposed of either, so no timer is lost: their threads end when they have nothing
 * to do. Thread-safe.
 */
public final class LibrarySchedulers {
  private static final long IDLE_SECONDS = 60;
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private static final ScheduledThreadPoolExecutor PARALLEL_POOL =
      pool(CORES, task -> new NonBlockingThread(task, "reactor-rdma-parallel"));
  private static final ScheduledThreadPoolExecutor BLOCKING_POOL =
      pool(Math.max(4, CORES), task -> new Thread(task, "reactor-rdma-blocking"));

  /** For timers, and signals that must leave a control thread. Its tasks must not block. */
  public static final Scheduler PARALLEL = Schedulers.fromExecutorService(PARALLEL_POOL);

  /** For tasks that may block briefly, as loading a library does. */
  public static final Scheduler BLOCKING = Schedulers.fromExecutorService(BLOCKING_POOL);

  private LibrarySchedulers() {}

  private static ScheduledThreadPoolExecutor pool(int size, ThreadFactory threads) {
    ScheduledThreadPoolExecutor pool =
        new ScheduledThreadPoolExecutor(
            size, task -> LibraryThreads.adopt(threads.newThread(task)));
    pool.setRemoveOnCancelPolicy(true);
    pool.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** Has the threads end as soon as they have no task, until {@link #resume}. */
  public static void drain() {
    setIdleTime(10, TimeUnit.MILLISECONDS);
  }

  public static void resume() {
    setIdleTime(IDLE_SECONDS, TimeUnit.SECONDS);
  }

  private static void setIdleTime(long time, TimeUnit unit) {
    PARALLEL_POOL.setKeepAliveTime(time, unit);
    BLOCKING_POOL.setKeepAliveTime(time, unit);
  }

  private static final class NonBlockingThread extends Thread implements NonBlocking {
    NonBlockingThread(Runnable task, String name) {
      super(task, name);
    }
  }
}
