package io.reactorrdma.endpoint.internal;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;

/** The loops used when none are given: daemon threads, one a core, each started on first use. */
public final class DefaultLoops {
  public static final EventLoopGroup GROUP =
      new MultiThreadIoEventLoopGroup(
          Math.max(
              1,
              Integer.getInteger(
                  "reactor.rdma.ioWorkerCount", Runtime.getRuntime().availableProcessors())),
          new DefaultThreadFactory("reactor-rdma-io", true),
          SpinningIoHandler.newFactory());

  private DefaultLoops() {}
}
