package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoEventLoop;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import java.util.Map;

/** Makes the TCP sockets that work for one of our channels, on its loop. */
public final class Sockets {
  private Sockets() {}

  static SocketChannel streamFor(Channel owner) {
    return like(owner, usesEpoll(owner) ? new EpollSocketChannel() : new NioSocketChannel());
  }

  public static ServerSocketChannel listenerFor(Channel owner) {
    return like(
        owner, usesEpoll(owner) ? new EpollServerSocketChannel() : new NioServerSocketChannel());
  }

  private static boolean usesEpoll(Channel owner) {
    return Epoll.isAvailable()
        && ((IoEventLoop) owner.eventLoop()).isCompatible(EpollIoHandle.class);
  }

  private static <C extends Channel> C like(Channel owner, C socket) {
    socket.config().setOptions(((SocketOptions) owner.config()).socketOptions());
    socket.config().setAllocator(owner.alloc());
    return DefaultLoopResources.keepLoopsFor(socket);
  }

  /** The configuration of a channel that can use a socket. */
  public interface SocketOptions {
    /** Returns the options that the user has set, and that only a socket acts on. */
    Map<ChannelOption<?>, Object> socketOptions();
  }
}
