package io.reactorrdma.connection.internal.polling;

import io.netty.channel.Channel;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.reactorrdma.connection.internal.queue.Poller;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Spins on the sockets of a loop that has no completion queue. Waking a sleeping loop costs the
 * sender too, if that is on the same host. Owned by the loop.
 */
public final class SocketSpinner {
  private final IoHandler sockets;
  private final LongSupplier clockNs;
  private final NonBlockingContext nonBlocking = new NonBlockingContext();
  private final SpinPolicy policy = new SpinPolicy();
  private final Yielder yielder;
  private long spinEndNs;
  private boolean spinning;

  SocketSpinner(IoHandler sockets, LongSupplier clockNs) {
    this.sockets = sockets;
    this.clockNs = clockNs;
    this.yielder = new Yielder(clockNs);
  }

  /** Asks a socket's loop, if it is one that can, to spin until the socket closes. On that loop. */
  public static void spinFor(Channel socket, Duration spinTime) {
    Poller poller = Poller.of(socket.eventLoop());
    long wishNs = spinTime.toNanos();
    poller.changeSpinWish(wishNs, 1);
    socket.closeFuture().addListener(closed -> poller.changeSpinWish(wishNs, -1));
  }

  /** Takes one turn of the loop, and returns how many events it handled. */
  int run(IoHandlerContext context, long spinNs) {
    int events = spinning ? spin(context) : 0;
    if (events == 0 && !spinning) {
      if (spinNs > 0 && context.canBlock()) {
        Counters.LOOPS.mine().add(Count.SLEEPS, 1);
      }
      events = sockets.run(context);
    }
    if (events > 0) {
      spinning = spinNs > 0 && policy.shouldSpin();
      long nowNs = clockNs.getAsLong();
      spinEndNs = nowNs + yielder.begin(nowNs, spinNs);
    }
    return events;
  }

  /** Looks until there are events, the time is up, or the loop has something else to do first. */
  private int spin(IoHandlerContext context) {
    int events = sockets.run(nonBlocking.at(context));
    if (events > 0) {
      return events; // They were waiting, which says nothing of whether spinning pays.
    }
    long startNs = clockNs.getAsLong();
    long nowNs = startNs;
    while (events == 0 && nowNs - spinEndNs < 0 && context.canBlock()) {
      nowNs = yielder.offer(nowNs);
      events = sockets.run(nonBlocking);
    }
    spinning = policy.spun(startNs, nowNs, spinEndNs, events > 0);
    return events;
  }
}
