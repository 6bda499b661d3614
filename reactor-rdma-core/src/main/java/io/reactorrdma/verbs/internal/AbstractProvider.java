package io.reactorrdma.verbs.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.LibraryThreads;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.loop.IoHandlers;
import io.reactorrdma.internal.loop.ResilientLoopGroup;
import io.reactorrdma.verbs.DeviceEvent;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * What every provider has: its counts, its device events, and its control thread. That is a daemon
 * which starts on first use, may block, and can be stopped and started again. Thread-safe.
 */
public abstract class AbstractProvider implements VerbsProvider {
  private final ResourceTracker tracker = new ResourceTracker();
  public final DeviceEvents published = new DeviceEvents(tracker.counters());
  private @Nullable EventLoop running;

  /** The loop that was stopped last, which may still be running its final tasks. */
  private @Nullable EventLoop stopped;

  /** Releases what the provider itself holds, as the control thread's last task. */
  protected abstract void release();

  @Override
  public final synchronized EventLoop control() {
    EventLoop previous = stopped;
    if (previous != null && previous.inEventLoop()) {
      return previous;
    }
    if (running == null) {
      String name = "reactor-rdma-" + name() + "-control";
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

  @Override
  public final synchronized CompletableFuture<Void> stop() {
    EventLoop loop = running;
    if (loop == null) {
      return CompletableFuture.completedFuture(null);
    }
    stopped = loop;
    running = null;
    Runnable last =
        () -> {
          release();
          published.end();
        };
    CompletableFuture<Void> released = CompletableFuture.runAsync(last, loop);
    loop.shutdownGracefully(0, 0, TimeUnit.SECONDS);
    return released;
  }

  @Override
  public final ResourceTracker tracker() {
    return tracker;
  }

  @Override
  public Flux<DeviceEvent> deviceEvents() {
    return published.asFlux();
  }

  @Override
  public final String toString() {
    return name();
  }
}
