package io.reactorrdma.channel.internal.move;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Closes a socket once its peer has. A greeting or a control frame that met a closed socket would
 * reset it, and so destroy the last bytes that the application wrote. Owned by the socket's loop.
 */
final class Linger extends ChannelInboundHandlerAdapter {
  /** More than a peer sends again when it leaves a leg. */
  private long bytesLeft = 64 << 20;

  private Linger() {}

  /** Takes the socket from its handlers, ends its output, and waits so long for the peer's end. */
  static void close(DuplexChannel socket, int seconds) {
    if (!socket.isActive() || socket.isInputShutdown() || socket.eventLoop().isShuttingDown()) {
      socket.unsafe().close(socket.voidPromise());
      return;
    }
    while (socket.pipeline().first() != null) {
      socket.pipeline().removeFirst();
    }
    socket.pipeline().addLast(new Linger());
    Future<?> timer = socket.eventLoop().schedule(() -> socket.close(), seconds, TimeUnit.SECONDS);
    socket.closeFuture().addListener(closed -> timer.cancel(false));
    socket.config().setAutoRead(true);
    socket.shutdownOutput();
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
