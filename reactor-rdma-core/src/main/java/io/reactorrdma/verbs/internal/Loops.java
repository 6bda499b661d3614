package io.reactorrdma.verbs.internal;

import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Small helpers for event loops. */
public final class Loops {
  private static final long NEVER_DAYS = 36_500;

  private Loops() {}

  /** Returns epoll where it exists, and NIO elsewhere. */
  public static IoHandlerFactory bestIoHandler() {
    return Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory();
  }

  /** Returns a provider's control loop: a daemon that starts on first use and may block. */
  public static EventLoop newControlLoop(String provider) {
    return new MultiThreadIoEventLoopGroup(
            1,
            (Runnable task) -> {
              Thread thread = new Thread(task, "reactor-rdma-" + provider + "-control");
              thread.setDaemon(true);
              return thread;
            },
            bestIoHandler())
        .next();
  }

  /**
   * Returns the loop that should wait on a descriptor for {@code io}: {@code io} itself if it is of
   * the control loop's kind, else the control loop, at the price of a second wake-up.
   */
  public static EventLoop watcher(EventLoop io, EventLoop control) {
    Class<? extends IoHandle> kind = Epoll.isAvailable() ? EpollIoHandle.class : NioIoHandle.class;
    return io instanceof IoEventLoop loop && loop.isCompatible(kind) ? io : control;
  }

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

  /** Runs a slow verb on the provider's control thread. */
  public static <T> CompletableFuture<T> onControl(VerbsProvider provider, Callable<T> verb) {
    CompletableFuture<T> result = new CompletableFuture<>();
    provider
        .control()
        .execute(
            () -> {
              try {
                result.complete(verb.call());
              } catch (Throwable e) {
                result.completeExceptionally(e);
              }
            });
    return result;
  }

  /**
   * Runs {@code hook} on the loop when it shuts down, and returns what cancels that. Both are for
   * the loop to call.
   *
   * <p>Netty skips its own shutdown hooks for as long as tasks keep coming, and with no quiet
   * period may never run them. But it always cancels its timers, so this sets one that is never
   * due.
   */
  public static Runnable onShutdown(EventLoop loop, Runnable hook) {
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
          if (!over.get() && !offer(loop, once)) {
            once.run();
          }
        });
    return () -> {
      over.set(true);
      timer.cancel(false);
    };
  }
}
