package io.reactorrdma.verbs.shm.internal.socket;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.nio.AbstractNioChannel.NioUnsafe;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.UnixChannel;
import io.reactorrdma.internal.memory.ProcessLimit;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Unix domain sockets, of epoll's kind where there is epoll and of NIO's elsewhere. */
public final class Sockets {
  private static final long REFUSAL_PAUSE_MS = 5;
  private static final long FAILURE_PAUSE_MS = 1000;

  private Sockets() {}

  public static Channel newChannel() {
    return Epoll.isAvailable() ? new EpollDomainSocketChannel() : new NioDomainSocketChannel();
  }

  static SocketAddress address(Path path) {
    return Epoll.isAvailable()
        ? new DomainSocketAddress(path.toString())
        : UnixDomainSocketAddress.of(path);
  }

  /** Closes the descriptor of a socket whose loop has ended, which Netty cannot do. */
  static void closeWithoutLoop(Channel socket) throws IOException {
    if (socket instanceof UnixChannel unix) {
      unix.fd().close();
    } else {
      ((NioUnsafe) socket.unsafe()).ch().close();
    }
  }

  /** Listens. It must be called on {@code loop}, where binding finishes before it returns. */
  public static ChannelFuture listen(EventLoop loop, Path path, Consumer<Channel> onAccepted) {
    Channel listener =
        Epoll.isAvailable()
            ? new EpollServerDomainSocketChannel()
            : new NioServerDomainSocketChannel();
    listener
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object message) {
                Channel child = (Channel) message;
                loop.register(child);
                onAccepted.accept(child);
                if (!ProcessLimit.DESCRIPTORS.hasRoom(0)) {
                  // Each request holds a descriptor until it is refused, so take one at a time.
                  pause(listener, REFUSAL_PAUSE_MS);
                }
              }

              @Override
              public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                // Most likely no descriptor is left, and trying again at once would spin.
                pause(listener, FAILURE_PAUSE_MS);
                context.fireExceptionCaught(cause);
              }
            });
    loop.register(listener);
    return listener.bind(address(path));
  }

  private static void pause(Channel listener, long ms) {
    listener.config().setAutoRead(false);
    listener
        .eventLoop()
        .schedule(() -> listener.config().setAutoRead(true), ms, TimeUnit.MILLISECONDS);
  }

  /** Returns whether a process is listening on the socket. When in doubt, it is. */
  public static boolean answers(Path path) {
    try (var probe = java.nio.channels.SocketChannel.open(StandardProtocolFamily.UNIX)) {
      probe.configureBlocking(false);
      probe.connect(UnixDomainSocketAddress.of(path));
      return true;
    } catch (IOException e) {
      return !(e instanceof ConnectException) && Files.exists(path);
    }
  }
}
