package io.reactorrdma.internal.loop;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs a task on an event loop when that loop shuts down.
 *
 * <p>Netty's public {@code addShutdownHook} does not serve: a loop skips those hooks for as long as
 * tasks keep coming, and with no quiet period may never run them. But a loop always cancels its
 * timers as it shuts down, so this class sets a timer that is never due. Netty does not promise
 * that behaviour, and {@code LoopShutdownHookTest} fails if an upgrade changes it.
 */
public final class LoopShutdownHook {
  private static final long NEVER_DAYS = 36_500;

  private LoopShutdownHook() {}

  /** Adds the hook, and returns what removes it. Only the loop may call either. */
  public static Runnable add(EventLoop loop, Runnable hook) {
    if (!(loop instanceof SingleThreadEventExecutor)) {
      return () -> {};
    }
    AtomicBoolean over = new AtomicBoolean();
    Runnable once =
        () -> {
          if (over.compareAndSet(false, true)) {
            hook.run();
          }
        };
    Future<?> timer = loop.schedule(() -> {}, NEVER_DAYS, TimeUnit.DAYS);
    timer.addListener(
        cancelled -> {
          if (!over.get() && !Loops.offer(loop, once)) {
            once.run();
          }
        });
    return () -> {
      over.set(true);
      timer.cancel(false);
    };
  }
}
