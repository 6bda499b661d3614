package io.reactorrdma.connection.internal.polling;

import io.netty.channel.Channel;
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
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Polls a loop's completion queues and sockets for a while after each piece of work, as long as
 * that {@linkplain Spinner pays}; then arms the queues, polls once more, and lets the wrapped
 * handler block. Owned by that loop.
 */
public final class SpinningIoHandler implements IoHandler {
  /** While queues are polled, the longest that sockets go unread. A look costs a system call. */
  private static final long LOOK_INTERVAL_NS = 20_000;

  /** Reading the clock takes longer than an empty poll, and would delay what it finds. */
  private static final int POLLS_PER_CLOCK_READ = 8;

  private final IoHandler sockets;
  private final Poller poller;
  private final NonBlockingContext nonBlocking = new NonBlockingContext();

  // A loop that has sent a request is soon answered, however rare the requests are.
  private final Spinner afterTask;
  private final Spinner afterCompletion;

  private final LongSupplier clockNs;
  private Spinner spinner;
  private long nextLookNs;

  SpinningIoHandler(IoHandler sockets, EventLoop loop, LongSupplier clockNs) {
    this.clockNs = clockNs;
    this.nextLookNs = clockNs.getAsLong();
    this.afterTask = new Spinner(clockNs);
    this.afterCompletion = new Spinner(clockNs);
    this.spinner = afterCompletion;
    this.sockets = sockets;
    this.poller = new Poller(loop, true);
  }

  /** Asks a socket's loop, if it is one that can, to spin until the socket closes. On that loop. */
  public static void spinFor(Channel socket, Duration spinTime) {
    Poller poller = Poller.of(socket.eventLoop());
    long wishNs = spinTime.toNanos();
    poller.changeSpinWish(wishNs, 1);
    socket.closeFuture().addListener(closed -> poller.changeSpinWish(wishNs, -1));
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
    long nowNs = clockNs.getAsLong();
    if (poller.takeActivity()) {
      spinner.found();
      spinner = poller.postedLast() ? afterTask : afterCompletion;
      spinner.begin(nowNs, poller.spinNs());
    }
    int work = spinner.isSpinning() ? spin(context, nowNs) : poller.poll();
    if (spinner.isSpinning()) {
      return work;
    }
    if (work == 0 && context.canBlock()) {
      poller.arm();
      // A completion that came between the last poll and the arming raises no event.
      work = poller.poll();
      if (work == 0) {
        if (poller.hasQueues() || poller.spinNs() > 0) {
          Counters.LOOPS.mine().add(Count.SLEEPS, 1);
        }
        return look(context);
      }
    }
    return work + lookIfDue(context, nowNs);
  }

  /** Polls until there is work, the time is up, or the loop has something else to do first. */
  private int spin(IoHandlerContext context, long startNs) {
    // Looking comes first, when the reply to the last message is still on its way.
    int work = lookIfDue(context, startNs) + poller.poll();
    for (long nowNs = startNs; work == 0 && spinner.isSpinning() && context.canBlock(); ) {
      nowNs = spinner.pause(nowNs);
      for (int i = 0; i < POLLS_PER_CLOCK_READ && work == 0; i++) {
        work = poller.poll();
      }
      work = work > 0 ? work : lookIfDue(context, nowNs);
    }
    return work;
  }

  private int lookIfDue(IoHandlerContext context, long nowNs) {
    return nowNs - nextLookNs >= 0 || !poller.hasQueues() ? look(nonBlocking.at(context)) : 0;
  }

  private int look(IoHandlerContext context) {
    int events = sockets.run(context);
    // Busy sockets are looked at on every turn.
    nextLookNs = clockNs.getAsLong() + (events > 0 ? 0 : LOOK_INTERVAL_NS);
    if (events > 0 && !poller.hasQueues()) {
      poller.received();
    }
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
