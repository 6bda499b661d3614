package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import java.util.Map;

/** Makes the TCP sockets that work for one of our channels, on its loop. */
public final class Sockets {
  private Sockets() {}

  static SocketChannel streamFor(Channel owner) {
    return like(owner, SocketChannel.class);
  }

  public static ServerSocketChannel listenerFor(Channel owner) {
    return like(owner, ServerSocketChannel.class);
  }

  private static <C extends Channel> C like(Channel owner, Class<C> type) {
    // Reactor Netty knows which kind of socket each kind of loop takes.
    C socket = DefaultLoopResources.INSTANCE.onChannel(type, owner.eventLoop());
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
