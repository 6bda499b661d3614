package io.reactorrdma.benchmarks.programs;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import java.util.function.Supplier;
import reactor.netty.resources.LoopResources;

/** Loops of one kind. Left to itself, Reactor Netty takes io_uring whenever it is on the path. */
final class TcpLoops implements LoopResources {
  private final EventLoopGroup group;
  private final Supplier<Channel> sockets;
  private final Supplier<ServerChannel> listeners;

  TcpLoops(
      IoHandlerFactory handlers, Supplier<Channel> sockets, Supplier<ServerChannel> listeners) {
    this.group = new MultiThreadIoEventLoopGroup(DEFAULT_IO_WORKER_COUNT, handlers);
    this.sockets = sockets;
    this.listeners = listeners;
  }

  @Override
  public EventLoopGroup onServer(boolean useNative) {
    return group;
  }

  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup loops) {
    return type.cast(ServerChannel.class.isAssignableFrom(type) ? listeners.get() : sockets.get());
  }
}
