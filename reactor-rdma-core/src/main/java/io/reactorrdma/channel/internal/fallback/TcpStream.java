package io.reactorrdma.channel.internal.fallback;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.PromiseCombiner;
import io.netty.util.concurrent.PromiseNotifier;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.channel.internal.transport.TcpConnections;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.SocketAddress;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Carries a channel's bytes on a TCP socket that its pipeline never sees. A message stays in the
 * channel's queue, where it counts against writability, until the socket has taken it. Owned by the
 * channel's loop.
 */
public final class TcpStream extends ChannelInboundHandlerAdapter implements Carrier {
  private final Channel channel;
  private final ChannelOutboundBuffer queue;
  private final SocketChannel socket;

  /** How many messages, from the front of the queue, the socket has been given. */
  private int given;

  private boolean flushing;

  public TcpStream(Channel channel, Map<ChannelOption<?>, Object> socketOptions) {
    this.channel = channel;
    this.queue = channel.unsafe().outboundBuffer();
    this.socket = Sockets.open(channel, SocketChannel.class, socketOptions);
    socket
        .config()
        .setAutoRead(false)
        .setRecvByteBufAllocator(channel.config().getRecvByteBufAllocator());
    socket.config().setConnectTimeoutMillis(channel.config().getConnectTimeoutMillis());
    socket.pipeline().addLast(this);
    TcpConnections.watch(socket);
  }

  /** Connects, and tells the owner how that has gone. */
  public void connect(SocketAddress remote, @Nullable SocketAddress local, Owner owner) {
    ChannelFuture registered = channel.eventLoop().register(socket);
    ChannelFuture connect = registered.cause() != null ? registered : socket.connect(remote, local);
    connect.addListener(
        result -> {
          if (result.isSuccess() && channel.isOpen()) {
            owner.established();
          } else {
            owner.ended(result.cause());
          }
        });
  }

  @Override
  public @Nullable RdmaProvider provider() {
    return null;
  }

  @Override
  public @Nullable SocketAddress localAddress() {
    return socket.localAddress();
  }

  @Override
  public @Nullable SocketAddress remoteAddress() {
    return socket.remoteAddress();
  }

  @Override
  public boolean isInputShutdown() {
    return socket.isInputShutdown();
  }

  @Override
  public boolean isOutputShutdown() {
    return socket.isOutputShutdown();
  }

  @Override
  public void shutdown(Function<DuplexChannel, ChannelFuture> method, ChannelPromise promise) {
    PromiseNotifier.cascade(method.apply(socket), promise);
  }

  @Override
  public void close() {
    socket.close();
  }

  /** Asks for one read, or for all if the channel reads automatically. */
  @Override
  public void requestRead() {
    socket.config().setAutoRead(channel.config().isAutoRead());
    socket.read();
  }

  @Override
  public void stopAutoRead() {
    socket.config().setAutoRead(false);
  }

  /** Gives the socket what has been flushed, once it has taken what it was given before. */
  @Override
  public void flush() {
    if (flushing) {
      return; // Called by a write's listener. The loop below will find what it added.
    }
    flushing = true;
    try {
      while (given == 0 && channel.isOpen() && !queue.isEmpty()) {
        give();
      }
    } catch (Exception e) {
      channel.pipeline().fireExceptionCaught(e);
      socket.close();
    } finally {
      flushing = false;
    }
  }

  private void give() throws Exception {
    given = queue.size();
    PromiseCombiner writes = new PromiseCombiner(socket.eventLoop());
    queue.forEachFlushedMessage(
        message -> {
          writes.add(
              (Future<?>)
                  socket.write(
                      message instanceof ByteBuf bytes
                          ? bytes.retainedDuplicate()
                          : ReferenceCountUtil.retain(message)));
          return true;
        });
    writes.finish(socket.newPromise().addListener(written -> taken(written.cause())));
    socket.flush();
  }

  private void taken(@Nullable Throwable failure) {
    // A close fails the rest itself. The count falls last, since a listener may flush.
    for (; given > 0 && channel.isOpen(); given--) {
      if (failure == null) {
        queue.progress(
            queue.current() instanceof FileRegion file
                ? file.count()
                : ((ByteBuf) queue.current()).readableBytes());
        queue.remove();
      } else {
        queue.remove(failure);
      }
    }
    flush();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    channel.pipeline().fireChannelRead(bytes);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    channel.pipeline().fireChannelReadComplete();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    channel.pipeline().fireUserEventTriggered(event);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    channel.pipeline().fireExceptionCaught(cause);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    channel.unsafe().close(channel.unsafe().voidPromise());
  }
}
