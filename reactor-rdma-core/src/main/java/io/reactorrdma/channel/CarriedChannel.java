package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelPipeline;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.DuplexChannel;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.channel.internal.move.MovingStream;
import io.reactorrdma.internal.loop.Loops;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The part of a stream's channel that passes writes and half-closes on to its {@link Carrier}. */
abstract class CarriedChannel extends AbstractChannel implements DuplexChannel {
  /** Set on the loop. A connect that tries several ways, or a greeting, replaces it. */
  volatile @Nullable Carrier carrier;

  /** The loop's. */
  private boolean refusesWrites;

  CarriedChannel(@Nullable Channel parent) {
    super(parent);
  }

  @Override
  protected Object filterOutboundMessage(Object message) throws IOException {
    if (refusesWrites) {
      throw new ClosedChannelException();
    }
    if (message instanceof ByteBuf || message instanceof FileRegion) {
      return message;
    }
    throw new UnsupportedOperationException(
        "unsupported message type: %s (expected: ByteBuf, FileRegion)"
            .formatted(message.getClass().getSimpleName()));
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer queue) {
    requireNonNull(carrier).flush();
  }

  @Override
  public boolean isInputShutdown() {
    Carrier current = carrier;
    return !isActive() || (current != null && current.isInputShutdown());
  }

  /**
   * Returns whether nothing more can be sent. After the connection has ended, this is true while
   * the channel stays active to deliver its last input and release its memory. Only on the event
   * loop is the answer sure to be current.
   */
  @Override
  public boolean isOutputShutdown() {
    Carrier current = carrier;
    return !isActive() || (current != null && current.isOutputShutdown());
  }

  @Override
  public boolean isShutdown() {
    return isInputShutdown() && isOutputShutdown();
  }

  /** As {@link #shutdown(ChannelPromise)}. */
  @Override
  public ChannelFuture shutdownInput() {
    return shutdownInput(newPromise());
  }

  /** As {@link #shutdown(ChannelPromise)}. */
  @Override
  public ChannelFuture shutdownInput(ChannelPromise promise) {
    return halfClose(Carrier::shutdownInput, promise);
  }

  /** As {@link #shutdown(ChannelPromise)}. */
  @Override
  public ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  /** As {@link #shutdown(ChannelPromise)}. */
  @Override
  public ChannelFuture shutdownOutput(ChannelPromise promise) {
    return halfClose(
        (current, done) -> {
          current.shutdownOutput(done);
          refusesWrites = current instanceof MovingStream;
        },
        promise);
  }

  /** As {@link #shutdown(ChannelPromise)}. */
  @Override
  public ChannelFuture shutdown() {
    return shutdown(newPromise());
  }

  /**
   * Half-closes as a socket does; a connection that can move first sends what has been flushed. A
   * connection that was dialled on RDMA has no half-close, so there the promise fails with an
   * {@link UnsupportedOperationException}. Use {@code close()}.
   */
  @Override
  public ChannelFuture shutdown(ChannelPromise promise) {
    shutdownOutput()
        .addListener(
            output -> {
              if (output.isSuccess()) {
                shutdownInput(promise);
              } else {
                promise.tryFailure(output.cause());
              }
            });
    return promise;
  }

  private ChannelFuture halfClose(
      BiConsumer<Carrier, ChannelPromise> method, ChannelPromise promise) {
    Runnable step =
        () -> {
          if (isActive()) {
            method.accept(requireNonNull(carrier), promise);
          } else {
            promise.tryFailure(
                isOpen() ? new NotYetConnectedException() : new ClosedChannelException());
          }
        };
    if (!isActive()) {
      step.run();
    } else if (!Loops.run(eventLoop(), step)) {
      promise.tryFailure(new ClosedChannelException());
    }
    return promise;
  }

  @Override
  protected DefaultChannelPipeline newChannelPipeline() {
    return new Pipeline(this);
  }

  /** Changes the count of unsent bytes that decides whether the channel is writable. */
  final void countPending(long change) {
    ((Pipeline) pipeline()).changePendingBytes(change);
  }

  /** Netty lets only a pipeline change the count of bytes that decides writability. */
  private static final class Pipeline extends DefaultChannelPipeline {
    Pipeline(Channel channel) {
      super(channel);
    }

    void changePendingBytes(long change) {
      if (change > 0) {
        incrementPendingOutboundBytes(change);
      } else {
        decrementPendingOutboundBytes(-change);
      }
    }
  }
}
