package io.reactorrdma.endpoint.internal;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.reactorrdma.internal.LibraryThreads;
import io.reactorrdma.internal.loop.Loops;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides on which thread, and how soon, a subscriber is signalled. The thread is never a control
 * thread, and the signal never comes from inside {@code subscribe}, where {@code retry} and {@code
 * repeat} would go round without end. Thread-safe.
 */
public final class Signals {
  /**
   * How many subscribers that come after the end are told of it by completing. Later ones get an
   * error, since nothing else ends a {@code repeat()}.
   */
  public static final int LATE_COMPLETIONS = 64;

  private static final Logger log = LoggerFactory.getLogger(Signals.class);

  /** Lets a loop sleep between the attempts of a {@code retry()} that can never succeed. */
  private static final long ERROR_DELAY_MS = 1;

  private static final int THREADS = 16;

  /** Short, so that the threads need no shutting down. */
  private static final long IDLE_MS = 100;

  /**
   * Not Reactor's elastic scheduler, which may queue a signal behind the very task that is blocked
   * waiting for it. The queue holds one task for each subscriber that waits.
   */
  private static final ThreadPoolExecutor OFF_LOOP =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          IDLE_MS,
          TimeUnit.MILLISECONDS,
          new LinkedTransferQueue<>(),
          task -> LibraryThreads.adopt(new Thread(task, "reactor-rdma-register")));

  static {
    OFF_LOOP.allowCoreThreadTimeOut(true);
  }

  private final EventLoop loop;
  private final boolean offLoop;

  private Signals(EventLoop loop, boolean offLoop) {
    this.loop = loop;
    this.offLoop = offLoop;
  }

  /** Returns signals on a later turn of the loop, or on Netty's global executor if it has none. */
  public static Signals on(EventLoop loop) {
    return new Signals(loop, false);
  }

  /**
   * Returns signals on threads that a subscriber may keep busy, as by filling a new region. Errors
   * come as {@link #on} gives them, so that a call after a shutdown starts no thread of ours.
   */
  public static Signals offLoop(EventLoop loop) {
    return new Signals(loop, true);
  }

  /** Runs a task that emits a value or completes. */
  public void emit(Runnable signal) {
    if (offLoop) {
      OFF_LOOP.execute(logged(signal));
    } else {
      schedule(logged(signal), 0);
    }
  }

  /** Runs a task that emits an error. */
  public void fail(Runnable signal) {
    schedule(logged(signal), ERROR_DELAY_MS);
  }

  /** Ends a subscriber now, with an error or by completing. What it throws is only logged. */
  public static void end(Subscriber<?> subscriber, @Nullable Throwable cause) {
    try {
      if (cause == null) {
        subscriber.onComplete();
      } else {
        subscriber.onError(cause);
      }
    } catch (Throwable e) {
      log.error("A subscriber threw as it was ended", e);
    }
  }

  private static Runnable logged(Runnable signal) {
    return () -> {
      try {
        signal.run();
      } catch (Throwable e) {
        log.error("A subscriber threw", e);
      }
    };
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
