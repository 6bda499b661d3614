package io.reactorrdma.connection.internal.polling;

import io.netty.channel.EventLoop;
import io.netty.channel.IoHandler;
import io.reactorrdma.connection.internal.queue.Poller;
import java.util.function.LongSupplier;

/** Lets simulated loops, which share one thread, each have a poller of their own. */
public final class BorrowedThread {
  private BorrowedThread() {}

  /** Returns what to run whenever the thread turns to a loop that only hears events. */
  public static Runnable plainPoller(EventLoop loop) {
    return new Poller(loop, false)::adoptThread;
  }

  /** Returns a handler, to be initialized whenever the thread turns to its loop. */
  public static IoHandler spinningHandler(IoHandler sockets, EventLoop loop, LongSupplier clockNs) {
    return new SpinningIoHandler(sockets, loop, clockNs);
  }
}
