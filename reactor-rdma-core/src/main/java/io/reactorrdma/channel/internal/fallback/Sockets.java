package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoEventLoop;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.reactorrdma.channel.internal.transport.DefaultLoopResources;
import io.reactorrdma.channel.internal.transport.TcpConnections;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Map;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** Makes the TCP sockets that work for one of our channels, on its loop. */
public final class Sockets {
  /** A loop that has sockets of its own kind, as a simulated one does. */
  public interface Maker {
    Channel newSocket(boolean listens);
  }

  /** The most that Linux allows. */
  private static final int MOST_PROBES = 127;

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

  /** Has the kernel probe a quiet peer, and give it up after {@code limit}. Zero means never. */
  public static void keepAlive(Channel socket, Duration quiet, Duration limit) {
    if (quiet.isZero()) {
      return;
    }
    ChannelConfig config = socket.config();
    int seconds = (int) Math.min(Short.MAX_VALUE, Math.max(1, quiet.toSeconds()));
    long probes = limit.isZero() ? MOST_PROBES : (limit.toSeconds() + seconds - 1) / seconds;
    int count = (int) Math.max(2, Math.min(MOST_PROBES, probes));
    config.setOption(ChannelOption.SO_KEEPALIVE, true);
    if (socket instanceof EpollSocketChannel) {
      config.setOption(EpollChannelOption.TCP_KEEPIDLE, seconds);
      config.setOption(EpollChannelOption.TCP_KEEPINTVL, seconds);
      config.setOption(EpollChannelOption.TCP_KEEPCNT, count);
    } else if (socket instanceof NioSocketChannel) {
      config.setOption(NioOptions.IDLE, seconds);
      config.setOption(NioOptions.INTERVAL, seconds);
      config.setOption(NioOptions.COUNT, count);
    }
  }

  private static final class NioOptions {
    static final ChannelOption<Integer> IDLE =
        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE);
    static final ChannelOption<Integer> INTERVAL =
        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL);
    static final ChannelOption<Integer> COUNT =
        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT);
  }

  /**
   * Limits how long written bytes may stay unacknowledged, where the socket can, and returns what
   * undoes that. The limit also ends a peer that only reads nothing, so it must not stay for long.
   */
  public static Runnable limitWaitForAck(Channel socket, Duration limit) {
    if (!(socket instanceof EpollSocketChannel epoll) || limit.isZero() || !socket.isOpen()) {
      return () -> {};
    }
    int before = epoll.config().getTcpUserTimeout();
    epoll.config().setTcpUserTimeout((int) Math.min(Integer.MAX_VALUE, limit.toMillis()));
    return () -> {
      if (socket.isOpen()) {
        epoll.config().setTcpUserTimeout(before);
      }
    };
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
