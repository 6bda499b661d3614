package io.reactorrdma.connection.internal.polling;

import io.netty.channel.EventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.reactorrdma.connection.internal.queue.Poller;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.internal.loop.IoHandlers;
import java.util.function.LongSupplier;

/**
 * Polls a loop's completion queues for a while after each piece of work, as long as that
 * {@linkplain SpinPolicy pays}; then arms them, polls once more, and lets the wrapped handler
 * block. Owned by that loop.
 */
public final class SpinningIoHandler implements IoHandler {
  /** While spinning, the longest that sockets go unread. A look costs a system call. */
  private static final long LOOK_INTERVAL_NS = 20_000;

  /** Reading the clock takes longer than an empty poll, and would delay what it finds. */
  private static final int POLLS_PER_CLOCK_READ = 8;

  private final IoHandler sockets;
  private final SocketSpinner socketsAlone;
  private final Poller poller;
  private final NonBlockingContext nonBlocking = new NonBlockingContext();

  // A loop that has sent a request is soon answered, however rare the requests are.
  private final SpinPolicy afterTask = new SpinPolicy();
  private final SpinPolicy afterCompletion = new SpinPolicy();

  private final Yielder yielder;
  private SpinPolicy policy = afterCompletion;

  private final LongSupplier clockNs;
  private long nextLookNs;
  private long spinEndNs;
  private boolean spinning;

  SpinningIoHandler(IoHandler sockets, EventLoop loop, LongSupplier clockNs) {
    this.clockNs = clockNs;
    this.nextLookNs = clockNs.getAsLong();
    this.yielder = new Yielder(clockNs);
    this.sockets = sockets;
    this.socketsAlone = new SocketSpinner(sockets, clockNs);
    this.poller = new Poller(loop, true);
  }

  public static IoHandlerFactory newFactory() {
    IoHandlerFactory sockets = IoHandlers.best();
    return executor ->
        executor instanceof EventLoop loop
            ? new SpinningIoHandler(sockets.newHandler(executor), loop, System::nanoTime)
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
      return socketsAlone.run(context, poller.spinNs());
    }
    long nowNs = clockNs.getAsLong();
    if (poller.takeActivity()) {
      beginWait(nowNs);
    }
    // Looking comes first, when the reply to the last message is still on its way. A loop that
    // will not spin is about to look anyway, unless it is kept busy.
    int work = spinning && nowNs - nextLookNs >= 0 ? look(nonBlocking.at(context)) : 0;
    work += poller.poll();
    if (work == 0 && spinning) {
      work = spin(context, nowNs);
      if (spinning) {
        return 0;
      }
    }
    if (work == 0 && context.canBlock()) {
      poller.arm();
      // A completion that came between the last poll and the arming raises no event.
      work = poller.poll();
      if (work == 0) {
        Counters.LOOPS.mine().add(Count.SLEEPS, 1);
        return look(context);
      }
    }
    return work + (nowNs - nextLookNs >= 0 ? look(nonBlocking.at(context)) : 0);
  }

  private void beginWait(long nowNs) {
    policy = poller.postedLast() ? afterTask : afterCompletion;

    spinning = poller.spinNs() > 0 && policy.shouldSpin();
    spinEndNs = nowNs + yielder.begin(nowNs, poller.spinNs());
  }

  /** Polls until there is work, the time is up, or the loop has something else to do first. */
  private int spin(IoHandlerContext context, long startNs) {
    int work = 0;
    long nowNs = startNs;
    while (work == 0 && nowNs - spinEndNs < 0 && nowNs - nextLookNs < 0 && context.canBlock()) {
      pause();
      nowNs = yielder.offer(nowNs);
      for (int i = 0; i < POLLS_PER_CLOCK_READ && work == 0; i++) {
        work = poller.poll();
      }
    }
    spinning = policy.spun(startNs, nowNs, spinEndNs, work > 0);
    return work;
  }

  /** A method of its own, so that BlockHound can allow this and nothing that a poll leads to. */
  private static void pause() {
    Thread.onSpinWait();
  }

  private int look(IoHandlerContext context) {
    int events = sockets.run(context);
    // Busy sockets are looked at on every turn.
    nextLookNs = clockNs.getAsLong() + (events > 0 ? 0 : LOOK_INTERVAL_NS);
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
}
