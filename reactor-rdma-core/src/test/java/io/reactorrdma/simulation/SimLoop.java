package io.reactorrdma.simulation;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelPromise;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.AbstractScheduledEventExecutor;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Ticker;
import io.reactorrdma.channel.internal.fallback.Sockets;
import io.reactorrdma.connection.internal.polling.BorrowedThread;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/** An event loop whose turns the {@link World} gives out. It may spin, as our own loops do. */
@SuppressWarnings("deprecation") // A Bootstrap still registers its channels this way.
final class SimLoop extends AbstractScheduledEventExecutor implements IoEventLoop, Sockets.Maker {
  private final World world;
  private final Queue<Runnable> tasks = new ArrayDeque<>();
  private final Queue<Runnable> events = new ArrayDeque<>();
  private final Turn turn = new Turn();
  private final IoHandler spinner;
  private final Runnable adoptThread;
  private boolean asleep = true;
  private long spinClockNs;

  SimLoop(World world, boolean spinning) {
    this.world = world;
    spinner =
        spinning ? BorrowedThread.spinningHandler(turn, this, () -> spinClockNs += 7_000) : turn;
    adoptThread = spinning ? spinner::initialize : BorrowedThread.plainPoller(this);
    world.addThread(() -> !asleep || !events.isEmpty() || hasTasks(), this::step);
  }

  /** A descriptor that this loop watches has become readable. */
  void raise(Runnable event) {
    events.add(event);
  }

  @Override
  public Channel newSocket(boolean listens) {
    return listens ? new SimSocket.Listener(world) : new SimSocket(world, null);
  }

  boolean isAsleep() {
    return asleep;
  }

  boolean hasTimers() {
    return nextScheduledTaskDeadlineNanos() >= 0;
  }

  private boolean hasTasks() {
    return !tasks.isEmpty() || hasScheduledTasks();
  }

  private void step() {
    world.current = this;
    adoptThread.run();
    try {
      if (asleep) {
        asleep = false;
        turn.handleEvents();
      } else {
        spinner.run(turn);
      }
      fetchFromScheduledTaskQueue(tasks);
      for (int left = world.oneOf(1, 2, 100); left > 0 && !tasks.isEmpty(); left--) {
        asleep = false;
        tasks.remove().run();
      }
    } catch (RuntimeException e) {
      world.found(new AssertionError("a task threw", e));
    } finally {
      world.current = null;
    }
  }

  /** Stands in for epoll, and for the loop as a handler sees it. */
  private final class Turn implements IoHandler, IoHandlerContext {
    int handleEvents() {
      int count = events.size();
      for (int i = 0; i < count; i++) {
        events.remove().run();
      }
      return count;
    }

    @Override
    public int run(IoHandlerContext context) {
      asleep = events.isEmpty() && context.canBlock();
      return handleEvents();
    }

    @Override
    public boolean canBlock() {
      return !hasTasks();
    }

    @Override
    public long delayNanos(long currentTimeNanos) {
      return Long.MAX_VALUE;
    }

    @Override
    public long deadlineNanos() {
      return Long.MAX_VALUE;
    }

    @Override
    public IoRegistration register(IoHandle handle) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void wakeup() {}

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
      return false;
    }
  }

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
  }

  @Override
  public boolean inEventLoop(Thread thread) {
    return world.current == this;
  }

  @Override
  public Ticker ticker() {
    return world;
  }

  @Override
  public ChannelFuture register(Channel channel) {
    return register(new DefaultChannelPromise(channel, this));
  }

  @Override
  public ChannelFuture register(ChannelPromise promise) {
    promise.channel().unsafe().register(this, promise);
    return promise;
  }

  @Override
  public ChannelFuture register(Channel channel, ChannelPromise promise) {
    return register(promise);
  }

  @Override
  public Future<IoRegistration> register(IoHandle handle) {
    return newFailedFuture(new UnsupportedOperationException());
  }

  @Override
  public boolean isCompatible(Class<? extends IoHandle> handleType) {
    return false;
  }

  @Override
  public boolean isIoType(Class<? extends IoHandler> handlerType) {
    return false;
  }

  @Override
  public IoEventLoop next() {
    return this;
  }

  @Override
  public EventLoopGroup parent() {
    return this;
  }

  @Override
  public boolean isShuttingDown() {
    return false;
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

  @Override
  public Future<?> shutdownGracefully(long quietPeriod, long timeout, TimeUnit unit) {
    return terminationFuture();
  }

  @Override
  public Future<?> terminationFuture() {
    return newPromise();
  }

  @Override
  public void shutdown() {}
}
