package io.reactorrdma.internal.loop;

import io.netty.channel.EventLoop;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Hands tasks to event loops that may be shutting down. Thread-safe. */
public final class Loops {
  private Loops() {}

  /** Queues the task, and returns false if the loop has shut down and will never run it. */
  public static boolean offer(EventLoop loop, Runnable task) {
    try {
      if (loop.inEventLoop()) {
        loop.execute(task);
        return true;
      }
      // A loop that ends while another thread is adding a task may neither run nor reject it.
      AtomicBoolean taken = new AtomicBoolean();
      loop.execute(
          () -> {
            if (!taken.getAndSet(true)) {
              task.run();
            }
          });
      return !loop.isShutdown() || taken.getAndSet(true);
    } catch (RejectedExecutionException e) {
      return false;
    }
  }

  /** Like {@link #offer}, but runs the task at once when called on the loop. */
  public static boolean run(EventLoop loop, Runnable task) {
    if (loop.inEventLoop()) {
      task.run();
      return true;
    }
    return offer(loop, task);
  }
}
