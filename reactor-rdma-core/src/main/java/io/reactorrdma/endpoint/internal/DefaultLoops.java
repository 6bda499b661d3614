package io.reactorrdma.endpoint.internal;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.FastThreadLocalThread;
import reactor.core.scheduler.NonBlocking;

/** The loops used when none are given: daemon threads, one a core, each started on first use. */
public final class DefaultLoops {
  /** A constant, so naming it does not yet make the loops. */
  public static final String COUNT_PROPERTY = "reactor.rdma.ioWorkerCount";

  public static final EventLoopGroup GROUP =
      new MultiThreadIoEventLoopGroup(
          Math.max(
              1, Integer.getInteger(COUNT_PROPERTY, Runtime.getRuntime().availableProcessors())),
          new DefaultThreadFactory("reactor-rdma-io", true) {
            @Override
            protected Thread newThread(Runnable task, String name) {
              return new LoopThread(task, name);
            }
          },
          SpinningIoHandler.newFactory());

  private DefaultLoops() {}

  /** Reactor's {@code block()} fails at once on such a thread, instead of hanging the loop. */
  private static final class LoopThread extends FastThreadLocalThread implements NonBlocking {
    LoopThread(Runnable task, String name) {
      super(task, name);
    }
  }
}
