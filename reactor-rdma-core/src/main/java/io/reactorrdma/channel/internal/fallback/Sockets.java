package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoEventLoop;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import io.reactorrdma.channel.internal.transport.TcpConnections;
import java.net.SocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the TCP sockets that work for one of our channels, on its loop. */
public final class Sockets {
  /** A loop that has sockets of its own kind, as a simulated one does. */
  public interface Maker {
    Channel newSocket(boolean listens);
  }

  private Sockets() {}

  /** Returns an unconnected socket for a channel. */
  public static DuplexChannel open(Channel owner, Map<ChannelOption<?>, Object> options) {
    return prepare(owner, (DuplexChannel) create(owner, SocketChannel.class), options);
  }

  /** Readies a socket, which may have been accepted, to carry a channel. It reads on request. */
  public static DuplexChannel prepare(
      Channel owner, DuplexChannel socket, Map<ChannelOption<?>, Object> options) {
    configure(owner, socket, options)
        .config()
        .setAutoRead(false)
        .setRecvByteBufAllocator(owner.config().getRecvByteBufAllocator());
    TcpConnections.watch(socket);
    return socket;
  }

  /** Returns an unbound listener. */
  public static Channel openListener(Channel owner, Map<ChannelOption<?>, Object> options) {
    return configure(owner, create(owner, ServerSocketChannel.class), options);
  }

  /** Registers a socket with its owner's loop, and connects it. */
  public static ChannelFuture connect(
      Channel owner, Channel socket, SocketAddress remote, @Nullable SocketAddress local) {
    ChannelFuture registered = owner.eventLoop().register(socket);
    return registered.cause() != null ? registered : socket.connect(remote, local);
  }

  /** Closes a socket, also one that has no loop. */
  public static void close(Channel socket) {
    if (socket.isRegistered()) {
      socket.close();
    } else if (socket.isOpen()) {
      socket.unsafe().closeForcibly();
    }
  }

  private static Channel create(Channel owner, Class<? extends Channel> type) {
    boolean listens = type == ServerSocketChannel.class;
    IoEventLoop loop = (IoEventLoop) owner.eventLoop();
    Channel socket;
    if (loop instanceof Maker maker) {
      socket = maker.newSocket(listens);
    } else if (loop.isCompatible(NioIoHandle.class)) {
      socket = listens ? new NioServerSocketChannel() : new NioSocketChannel();
    } else if (loop.isCompatible(EpollIoHandle.class)) {
      socket = listens ? new EpollServerSocketChannel() : new EpollSocketChannel();
    } else {
      // Not for every loop, since Reactor Netty first loads each native transport that it finds.
      socket = DefaultLoopResources.INSTANCE.onChannel(type, loop);
    }
    return socket;
  }

  private static Channel configure(
      Channel owner, Channel socket, Map<ChannelOption<?>, Object> options) {
    socket.config().setOptions(options);
    socket.config().setAllocator(owner.alloc());
    return DefaultLoopResources.keepLoopsFor(socket);
  }
}
