package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoEventLoop;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import java.util.Map;

/** Makes the TCP sockets that work for one of our channels, on its loop. */
public final class Sockets {
  private Sockets() {}

  /** Returns a socket with these options. The type is a stream's or a listener's. */
  public static <C extends Channel> C open(
      Channel owner, Class<C> type, Map<ChannelOption<?>, Object> options) {
    boolean listens = type == ServerSocketChannel.class;
    IoEventLoop loop = (IoEventLoop) owner.eventLoop();
    Channel socket;
    if (loop.isCompatible(NioIoHandle.class)) {
      socket = listens ? new NioServerSocketChannel() : new NioSocketChannel();
    } else if (loop.isCompatible(EpollIoHandle.class)) {
      socket = listens ? new EpollServerSocketChannel() : new EpollSocketChannel();
    } else {
      // Not for every loop, since Reactor Netty first loads each native transport that it finds.
      socket = DefaultLoopResources.INSTANCE.onChannel(type, loop);
    }
    socket.config().setOptions(options);
    socket.config().setAllocator(owner.alloc());
    return DefaultLoopResources.keepLoopsFor(type.cast(socket));
  }
}
