package io.reactorrdma.endpoint;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.reactorrdma.internal.LibraryThreads;
import io.reactorrdma.internal.loop.Loops;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides on which thread, and how soon, a subscriber is signalled. The thread is never a control
 * thread, and the signal never comes from inside {@code subscribe}, where {@code retry} and {@code
 * repeat} would go round without end. Thread-safe.
 */
interface Signals {
  /**
   * How many subscribers that come after the end are told of it by completing. Later ones get an
   * error, since nothing else ends a {@code repeat()}.
   */
  int LATE_COMPLETIONS = 64;

  /** Runs a task that emits a value or completes. */
  void emit(Runnable signal);

  /** Runs a task that emits an error. */
  void fail(Runnable signal);

  /** Returns signals on a later turn of the loop, or on Netty's global executor if it has none. */
  static Signals on(EventLoop loop) {
    return new OnLoop(loop);
  }

  /**
   * Returns signals on threads that a subscriber may keep busy, for a provider's slow verbs. Errors
   * come as {@link #on} gives them, so that a call after a shutdown starts no thread of ours.
   */
  static Signals offLoop(EventLoop loop) {
    return new OffLoop(on(loop));
  }

  private static Runnable logged(Runnable signal) {
    return () -> {
      try {
        signal.run();
      } catch (Throwable e) {
        Logger log = LoggerFactory.getLogger(Signals.class);
        log.error("A subscriber threw", e);
      }
    };
  }

  record OnLoop(EventLoop loop) implements Signals {
    /** Lets a loop sleep between the attempts of a {@code retry()} that can never succeed. */
    private static final long ERROR_DELAY_MS = 1;

    @Override
    public void emit(Runnable signal) {
      schedule(logged(signal), 0);
    }

    @Override
    public void fail(Runnable signal) {
      schedule(logged(signal), ERROR_DELAY_MS);
    }

    /** A timer, because a task that a task has queued runs before the loop polls again. */
    private void schedule(Runnable signal, long delayMs) {
      Runnable elsewhere =
          () -> GlobalEventExecutor.INSTANCE.schedule(signal, delayMs, TimeUnit.MILLISECONDS);
      Runnable here =
          () -> {
            if (loop.isShuttingDown()) {
              elsewhere.run();
              return;
            }
            loop.schedule(signal, delayMs, TimeUnit.MILLISECONDS)
                .addListener(
                    timer -> {
                      if (timer.isCancelled()) {
                        elsewhere.run();
                      }
                    });
          };
      if (!Loops.run(loop, here)) {
        elsewhere.run();
      }
    }
  }

  record OffLoop(Signals errors) implements Signals {
    private static final int THREADS = 16;

    /** Short, so that the threads need no shutting down. */
    private static final long IDLE_MS = 100;

    /**
     * Not Reactor's elastic scheduler, which may queue a signal behind the very task that is
     * blocked waiting for it. The queue holds one task for each subscriber that waits.
     */
    private static final Executor POOL = newPool();

    private static Executor newPool() {
      ThreadPoolExecutor pool =
          new ThreadPoolExecutor(
              THREADS,
              THREADS,
              IDLE_MS,
              TimeUnit.MILLISECONDS,
              new LinkedTransferQueue<>(),
              task -> LibraryThreads.adopt(new Thread(task, "reactor-rdma-register")));
      pool.allowCoreThreadTimeOut(true);
      return pool;
    }

    @Override
    public void emit(Runnable signal) {
      POOL.execute(logged(signal));
    }

    @Override
    public void fail(Runnable signal) {
      errors.fail(signal);
    }
  }
}
