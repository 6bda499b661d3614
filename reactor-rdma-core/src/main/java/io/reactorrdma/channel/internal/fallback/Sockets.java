package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoEventLoop;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import java.util.Map;
import java.util.function.Supplier;

/** Makes the TCP sockets that work for one of our channels, on its loop. */
public final class Sockets {
  private Sockets() {}

  static SocketChannel streamFor(Channel owner, Map<ChannelOption<?>, Object> options) {
    return like(
        owner, options, SocketChannel.class, EpollSocketChannel::new, NioSocketChannel::new);
  }

  public static Channel listenerFor(Channel owner, Map<ChannelOption<?>, Object> options) {
    return like(
        owner,
        options,
        ServerSocketChannel.class,
        EpollServerSocketChannel::new,
        NioServerSocketChannel::new);
  }

  private static <C extends Channel> C like(
      Channel owner,
      Map<ChannelOption<?>, Object> options,
      Class<C> type,
      Supplier<C> epoll,
      Supplier<C> nio) {
    IoEventLoop loop = (IoEventLoop) owner.eventLoop();
    C socket;
    if (loop.isCompatible(NioIoHandle.class)) {
      socket = nio.get();
    } else if (loop.isCompatible(EpollIoHandle.class)) {
      socket = epoll.get();
    } else {
      // Not for every loop, since Reactor Netty first loads each native transport that it finds.
      socket = DefaultLoopResources.INSTANCE.onChannel(type, loop);
    }
    socket.config().setOptions(options);
    socket.config().setAllocator(owner.alloc());
    return DefaultLoopResources.keepLoopsFor(socket);
  }
}
