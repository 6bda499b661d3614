package io.reactorrdma.connection.internal.polling;

import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.reactorrdma.internal.LibraryThreads;
import io.reactorrdma.internal.counters.Owners;
import io.reactorrdma.internal.loop.ResilientLoopGroup;
import java.util.concurrent.CompletableFuture;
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

  /**
   * The TCP listeners and client connections of servers and clients, which may run on these loops.
   */
  public static final Owners SOCKETS = new Owners();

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
      group = new ResilientLoopGroup(Math.max(1, count), threads, SpinningIoHandler.newFactory());
    }
    return group;
  }

  /** Begins to shut the group down, and returns a future of the end of that. */
  public static synchronized CompletableFuture<Void> shutdown() {
    CompletableFuture<Void> ended = new CompletableFuture<>();
    if (group == null) {
      ended.complete(null);
    } else {
      group.shutdownGracefully(0, 0, TimeUnit.SECONDS).addListener(done -> ended.complete(null));
      group = null;
    }
    return ended;
  }

  /** Reactor's {@code block()} fails at once on such a thread, instead of hanging the loop. */
  private static final class LoopThread extends FastThreadLocalThread implements NonBlocking {
    LoopThread(Runnable task, String name) {
      super(task, name);
    }
  }
}
