package io.reactorrdma.internal.loop;

import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Event loops that only a shutdown ends. Netty lets an {@link Error} from an I/O handler, such as
 * {@link OutOfMemoryError}, end the loop's thread. Its sockets would then stay open with nobody to
 * answer on them, and every later connection given to that loop would fail.
 */
public final class ResilientLoopGroup extends MultiThreadIoEventLoopGroup {
  private static final Logger log = LoggerFactory.getLogger(ResilientLoopGroup.class);

  /** Keeps a failure that recurs at once from filling a core and the log. */
  private static final long PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(100);

  public ResilientLoopGroup(int loops, ThreadFactory threads, IoHandlerFactory handlers) {
    super(loops, threads, handlers);
  }

  @Override
  protected IoEventLoop newChild(Executor executor, IoHandlerFactory handlers, Object... unused) {
    return new SingleThreadIoEventLoop(this, executor, handlers) {
      @Override
      protected void run() {
        do {
          try {
            super.run();
            break;
          } catch (Throwable e) {
            recover(e);
          }
        } while (!isShuttingDown());
        // With no quiet period, Netty leaves the sockets open if the shutdown began during a task.
        ioHandler().prepareToDestroy();
      }
    };
  }

  static void recover(Throwable failure) {
    try {
      log.error("An event loop failed, and goes on", failure);
    } catch (Throwable ignored) {
      // With no memory left, logging fails too.
    }
    LockSupport.parkNanos(PAUSE_NS);
  }
}
