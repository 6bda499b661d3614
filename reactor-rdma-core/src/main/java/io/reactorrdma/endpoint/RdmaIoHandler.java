package io.reactorrdma.endpoint;

import io.netty.channel.IoHandlerFactory;
import io.reactorrdma.connection.internal.polling.SpinningIoHandler;

/**
 * Makes a Netty event loop spin on its completion queues before it sleeps. RDMA channels work on
 * any epoll or NIO loop, but answer several times sooner on this one; sockets work on it as ever.
 *
 * <pre>{@code new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory())}</pre>
 */
public final class RdmaIoHandler {
  private RdmaIoHandler() {}

  /** Returns a factory of handlers that wrap epoll's, or NIO's where there is no epoll. */
  public static IoHandlerFactory newFactory() {
    return SpinningIoHandler.newFactory();
  }
}
