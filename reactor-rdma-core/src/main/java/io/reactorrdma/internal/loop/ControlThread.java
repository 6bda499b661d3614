package io.reactorrdma.internal.loop;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.LibraryThreads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A provider's thread for slow verbs: a daemon that starts on first use, may block, and can be
 * stopped and started again. Thread-safe.
 */
public final class ControlThread {
  private final String name;
  private @Nullable EventLoop running;

  /** The loop that was stopped last, which may still be running its final tasks. */
  private @Nullable EventLoop stopped;

  public ControlThread(String provider) {
    this.name = "reactor-rdma-" + provider + "-control";
  }

  /** Returns the thread's event loop, having made a new one if there is none. */
  public synchronized EventLoop loop() {
    EventLoop previous = stopped;
    if (previous != null && previous.inEventLoop()) {
      return previous;
    }
    if (running == null) {
      ThreadFactory threads =
          task -> LibraryThreads.adopt(new Thread(() -> runAfter(previous, task), name));
      running = new ResilientLoopGroup(1, threads, IoHandlers.best()).next();
    }
    return running;
  }

  /** The provider's state has one owner at a time, so a new thread waits for the old one. */
  private static void runAfter(@Nullable EventLoop previous, Runnable task) {
    if (previous != null) {
      previous.terminationFuture().awaitUninterruptibly();
    }
    task.run();
  }

  /**
   * Has the thread, if there is one, run {@code last} and then end. Returns a future of that task.
   */
  public synchronized CompletableFuture<Void> stop(Runnable last) {
    EventLoop loop = running;
    if (loop == null) {
      return CompletableFuture.completedFuture(null);
    }
    stopped = loop;
    running = null;
    CompletableFuture<Void> ran = CompletableFuture.runAsync(last, loop);
    loop.shutdownGracefully(0, 0, TimeUnit.SECONDS);
    return ran;
  }
}
