package io.reactorrdma.channel.internal.move;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.epoll.EpollTcpInfo;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.time.Duration;

/**
 * Closes a socket once its peer has. A greeting or a control frame that met a closed socket would
 * reset it, and so destroy the last bytes that the application wrote. Owned by the socket's loop.
 */
final class Linger extends ChannelInboundHandlerAdapter {
  /** Linux's state of a socket whose end the peer has not acknowledged. */
  private static final int FIN_WAIT_1 = 4;

  private static final int LOOK_MS = 10;

  /** More than a peer sends again when it leaves a leg. */
  private long bytesLeft = 64 << 20;

  private Linger() {}

  /**
   * Takes the socket from its handlers, ends its output, and waits {@code seconds} for the peer's
   * end.
   *
   * @return a future that completes once the peer's kernel has every byte, or has taken none for
   *     {@code patience}. Only then may the process exit, which closes the socket.
   */
  static Future<?> close(DuplexChannel socket, int seconds, Duration patience) {
    if (!socket.isActive() || socket.isInputShutdown() || socket.eventLoop().isShuttingDown()) {
      socket.unsafe().close(socket.voidPromise());
      return socket.newSucceededFuture();
    }
    while (socket.pipeline().first() != null) {
      socket.pipeline().removeFirst();
    }
    socket.pipeline().addLast(new Linger());
    Future<?> timer = socket.eventLoop().schedule(() -> socket.close(), seconds, SECONDS);
    socket.closeFuture().addListener(closed -> timer.cancel(false));
    socket.config().setAutoRead(true);
    socket.shutdownOutput();
    return delivery(socket, patience);
  }

  private static Future<?> delivery(Channel socket, Duration patience) {
    long endNs = System.nanoTime() + patience.toNanos();
    if (!isDelivering(socket, patience, endNs)) {
      return socket.newSucceededFuture();
    }
    Promise<Boolean> delivered = socket.eventLoop().newPromise();
    Runnable look =
        () -> {
          if (!isDelivering(socket, patience, endNs)) {
            delivered.trySuccess(true);
          }
        };
    Future<?> timer = socket.eventLoop().scheduleWithFixedDelay(look, 1, LOOK_MS, MILLISECONDS);
    socket.closeFuture().addListener(closed -> delivered.trySuccess(true));
    return delivered.addListener(done -> timer.cancel(false));
  }

  /** An NIO socket shows no progress, so it is given until {@code endNs} for the peer's end. */
  private static boolean isDelivering(Channel socket, Duration patience, long endNs) {
    if (socket instanceof EpollSocketChannel epoll && socket.isOpen()) {
      EpollTcpInfo info = epoll.tcpInfo();
      return info.state() == FIN_WAIT_1 && info.lastDataSent() < patience.toMillis();
    }
    return socket instanceof NioSocketChannel && socket.isOpen() && System.nanoTime() - endNs < 0;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    bytesLeft -= bytes.readableBytes();
    bytes.release();
    if (bytesLeft < 0) {
      context.close();
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      context.close();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }
}
