package io.reactorrdma.endpoint.internal.loop;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.netty.util.concurrent.Future;
import io.reactorrdma.verbs.internal.LibraryThreads;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.NonBlocking;

/**
 * The loops used when none are given: daemon threads, one a core, each started on first use. Ask
 * for the group at each use, since a shutdown replaces it. Thread-safe.
 */
public final class DefaultLoops {
  public static final String COUNT_PROPERTY = "reactor.rdma.ioWorkerCount";

  private static @Nullable EventLoopGroup group;

  private DefaultLoops() {}

  /** Returns the group, having made it if there is none. */
  public static synchronized EventLoopGroup group() {
    if (group == null) {
      int count = Integer.getInteger(COUNT_PROPERTY, Runtime.getRuntime().availableProcessors());
      ThreadFactory threads =
          new DefaultThreadFactory("reactor-rdma-io", true) {
            @Override
            protected Thread newThread(Runnable task, String name) {
              return LibraryThreads.adopt(new LoopThread(task, name));
            }
          };
      group =
          new MultiThreadIoEventLoopGroup(
              Math.max(1, count), threads, SpinningIoHandler.newFactory());
    }
    return group;
  }

  /** Shuts the group down, and returns its termination; or null if there was no group. */
  public static synchronized @Nullable Future<?> shutdown() {
    EventLoopGroup old = group;
    group = null;
    return old == null ? null : old.shutdownGracefully(0, 0, TimeUnit.SECONDS);
  }

  /** Reactor's {@code block()} fails at once on such a thread, instead of hanging the loop. */
  private static final class LoopThread extends FastThreadLocalThread implements NonBlocking {
    LoopThread(Runnable task, String name) {
      super(task, name);
    }
  }
}
