package io.reactorrdma.channel.internal.fallback;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.DuplexChannel;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.PromiseCombiner;
import io.netty.util.concurrent.PromiseNotifier;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Carries a channel's bytes on a TCP socket that its pipeline never sees. A message stays in the
 * channel's queue, where it counts against writability, until the socket has taken it. Owned by the
 * channel's loop.
 */
public final class TcpStream extends ChannelInboundHandlerAdapter implements Carrier {
  private final Channel channel;
  private final ChannelOutboundBuffer queue;
  private final DuplexChannel socket;
  private final Owner owner;

  /** How many messages, from the front of the queue, the socket has been given. */
  private int given;

  private boolean flushing;

  /** Until the first bytes, reads are single, so that none for a greeting is ever withdrawn. */
  private volatile boolean heard;

  /** Set once another carrier has taken over, which it tells when the queue is free. */
  private @Nullable Runnable successor;

  public TcpStream(Channel channel, DuplexChannel socket, Owner owner) {
    this.owner = owner;
    this.channel = channel;
    this.queue = channel.unsafe().outboundBuffer();
    this.socket = socket;
    socket.pipeline().addLast(this);
  }

  /** Leaves the socket, and runs {@code next} once that has taken the messages that it has. */
  public void handOver(Runnable next) {
    socket.pipeline().remove(this);
    successor = next;
    if (given == 0) {
      next.run();
    }
  }

  /** Connects, and tells the owner how that has gone. */
  public void connect(SocketAddress remote, @Nullable SocketAddress local) {
    Sockets.connect(channel, socket, remote, local)
        .addListener(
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
  public void shutdownInput(ChannelPromise promise) {
    PromiseNotifier.cascade(socket.shutdownInput(), promise);
  }

  @Override
  public void shutdownOutput(ChannelPromise promise) {
    PromiseNotifier.cascade(socket.shutdownOutput(), promise);
  }

  @Override
  public <T> void setSocketOption(ChannelOption<T> option, T value) {
    if (socket.isOpen()) {
      socket.config().setOption(option, value);
    }
  }

  /** An accepted socket that may yet be greeted takes time to close. */
  @Override
  public boolean beginClose(boolean abort) {
    if (channel.parent() == null || !socket.isRegistered()) {
      return false;
    }
    Future<?> closed = socket.close();
    if (closed.isDone()) {
      return false;
    }
    closed.addListener(done -> owner.ended(null));
    return true;
  }

  @Override
  public void close() {
    Sockets.close(socket);
  }

  /** Asks for one read, or for all if the channel reads automatically. */
  @Override
  public void requestRead() {
    socket.config().setAutoRead(heard && channel.config().isAutoRead());
    socket.read();
  }

  @Override
  public void stopAutoRead() {
    if (heard) {
      socket.config().setAutoRead(false);
    }
  }

  /** Gives the socket what has been flushed, once it has taken what it was given before. */
  @Override
  public void flush() {
    if (flushing) {
      return; // Called by a write's listener. The loop below will find what it added.
    }
    flushing = true;
    try {
      int roundsLeft = channel.config().getWriteSpinCount();
      while (given == 0 && successor == null && channel.isOpen() && !queue.isEmpty()) {
        if (roundsLeft-- == 0) { // A writer that always has more must not keep the loop.
          Loops.offer(channel.eventLoop(), this::flush);
          break;
        }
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
    // A close fails the rest itself, but a successor's sends it first. The count falls last, since
    // a listener may flush.
    for (; given > 0 && (channel.isOpen() || (successor != null && !queue.isEmpty())); given--) {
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
    if (successor == null) {
      flush();
    } else {
      successor.run();
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    heard = true;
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
