package io.reactorrdma.endpoint.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.reactorrdma.verbs.internal.Loops;
import org.jspecify.annotations.Nullable;

/**
 * Polls a loop's completion queues for a while after each piece of work; then arms them, polls once
 * more, and lets the wrapped handler block. Owned by that loop.
 */
public final class SpinningIoHandler implements IoHandler {
  /** While spinning, the longest that sockets go unread. A look costs a system call. */
  private static final long LOOK_INTERVAL_NS = 20_000;

  private final IoHandler sockets;
  private final Poller poller;
  private final Glance glance = new Glance();
  private long nextLookNs = System.nanoTime();
  private long spinEndNs = System.nanoTime();

  private SpinningIoHandler(IoHandler sockets, EventLoop loop) {
    this.sockets = sockets;
    this.poller = new Poller(loop, true);
  }

  public static IoHandlerFactory newFactory() {
    IoHandlerFactory sockets = Loops.bestIoHandler();
    return executor ->
        executor instanceof EventLoop loop
            ? new SpinningIoHandler(sockets.newHandler(executor), loop)
            : sockets.newHandler(executor);
  }

  @Override
  public void initialize() {
    poller.adoptThread();
    sockets.initialize();
  }

  @Override
  public int run(IoHandlerContext context) {
    if (!poller.hasQueues()) {
      return sockets.run(context);
    }
    long nowNs = System.nanoTime();
    if (poller.takeActivity()) {
      spinEndNs = nowNs + poller.spinNs();
    }
    // Looking comes first, when the reply to the last message is still on its way.
    int work = nowNs - nextLookNs >= 0 ? look(glance.at(context)) : 0;
    work += poller.poll();
    while (work == 0 && nowNs - spinEndNs < 0) {
      if (nowNs - nextLookNs >= 0 || !context.canBlock()) {
        return 0;
      }
      pause();
      work = poller.poll();
      nowNs = System.nanoTime();
    }
    if (work > 0 || !context.canBlock()) {
      return work;
    }
    poller.arm();
    // A completion that came between the last poll and the arming raises no event.
    work = poller.poll();
    return work > 0 ? work : look(context);
  }

  /** A method of its own, so that BlockHound can allow this and nothing that a poll leads to. */
  private static void pause() {
    Thread.onSpinWait();
  }

  private int look(IoHandlerContext context) {
    int events = sockets.run(context);
    // Busy sockets are looked at on every turn.
    nextLookNs = System.nanoTime() + (events > 0 ? 0 : LOOK_INTERVAL_NS);
    return events;
  }

  @Override
  public void prepareToDestroy() {
    sockets.prepareToDestroy();
  }

  @Override
  public void destroy() {
    sockets.destroy();
  }

  @Override
  public IoRegistration register(IoHandle handle) throws Exception {
    return sockets.register(handle);
  }

  @Override
  public void wakeup() {
    sockets.wakeup();
  }

  @Override
  public boolean isCompatible(Class<? extends IoHandle> handleType) {
    return sockets.isCompatible(handleType);
  }

  /** The loop's context, but never allowing the handler to block. */
  private static final class Glance implements IoHandlerContext {
    private @Nullable IoHandlerContext context;

    Glance at(IoHandlerContext context) {
      this.context = context;
      return this;
    }

    @Override
    public boolean canBlock() {
      return false;
    }

    @Override
    public long delayNanos(long currentTimeNanos) {
      return requireNonNull(context).delayNanos(currentTimeNanos);
    }

    @Override
    public long deadlineNanos() {
      return requireNonNull(context).deadlineNanos();
    }
  }
}
