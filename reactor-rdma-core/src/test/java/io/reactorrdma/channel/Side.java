package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** One end of a channel under test, which records what happens to it. */
final class Side extends ChannelInboundHandlerAdapter {
  final BlockingQueue<Throwable> errors = new LinkedTransferQueue<>();
  final CompletableFuture<Void> active = new CompletableFuture<>();
  final CompletableFuture<Void> inactive = new CompletableFuture<>();
  final AtomicInteger receivedCount = new AtomicInteger();
  volatile Channel channel;
  volatile boolean echo;

  private final Queue<byte[]> received = new ConcurrentLinkedQueue<>();

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    channel = context.channel();
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    active.complete(null);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf buffer = (ByteBuf) message;
    if (echo) {
      context.writeAndFlush(buffer);
      return;
    }
    received.add(ByteBufUtil.getBytes(buffer));
    receivedCount.addAndGet(buffer.readableBytes());
    buffer.release();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    inactive.complete(null);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    errors.add(cause);
  }

  ChannelFuture send(byte[] bytes) {
    return channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));
  }

  /** Waits until this many bytes have come in all, and returns all that have. */
  byte[] awaitBytes(int count) {
    if (receivedCount.get() < count) {
      await()
          .pollInterval(Duration.ofMillis(2))
          .atMost(PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(receivedCount)
                      .as("errors: %s", errors)
                      .hasValueGreaterThanOrEqualTo(count));
    }
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    received.forEach(all::writeBytes);
    return all.toByteArray();
  }

  /** Waits for this many bytes, and returns all that have come, as if none had. */
  byte[] takeBytes(int count) {
    byte[] all = awaitBytes(count);
    received.clear();
    receivedCount.set(0);
    return all;
  }

  void awaitClosedInOrder() {
    assertThat(inactive).succeedsWithin(PATIENCE);
    assertThat(errors).isEmpty();
  }

  Throwable awaitFailure() {
    Throwable failure = take(errors);
    assertThat(inactive).succeedsWithin(PATIENCE);
    assertThat(errors).as("later errors").isEmpty();
    return failure;
  }
}
