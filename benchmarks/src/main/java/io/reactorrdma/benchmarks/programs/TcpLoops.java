package io.reactorrdma.benchmarks.programs;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import java.util.function.Supplier;
import reactor.netty.resources.LoopResources;

/** Loops of one kind. Left to itself, Reactor Netty takes io_uring whenever it is on the path. */
final class TcpLoops implements LoopResources {
  private final EventLoopGroup group;
  private final Supplier<SocketChannel> sockets;
  private final Supplier<ServerSocketChannel> listeners;

  TcpLoops(
      IoHandlerFactory handlers,
      Supplier<SocketChannel> sockets,
      Supplier<ServerSocketChannel> listeners) {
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
    return type.cast(type == ServerSocketChannel.class ? listeners.get() : sockets.get());
  }
}
