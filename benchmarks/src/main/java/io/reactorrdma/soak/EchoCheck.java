package io.reactorrdma.soak;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.EOFException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Compares what an echo server returns with what it was sent. Its state is the loop's. */
final class EchoCheck extends SimpleChannelInboundHandler<ByteBuf> {
  private final Channel channel;
  private ByteBuf due = Unpooled.EMPTY_BUFFER;
  private CompletableFuture<Void> whole = new CompletableFuture<>();

  EchoCheck(Channel channel) {
    this.channel = channel;
    channel.pipeline().addFirst(this);
    channel.config().setAutoRead(true);
  }

  /** Sends, and returns what completes when all has come back. One at a time. */
  CompletableFuture<Void> send(byte[] bytes) {
    CompletableFuture<Void> result = new CompletableFuture<>();
    channel
        .eventLoop()
        .execute(
            () -> {
              due = Unpooled.wrappedBuffer(bytes);
              whole = result;
              channel
                  .writeAndFlush(channel.alloc().buffer(bytes.length).writeBytes(bytes))
                  .addListener(
                      written -> {
                        if (!written.isSuccess()) {
                          result.completeExceptionally(written.cause());
                        }
                      });
            });
    return result;
  }

  static void await(CompletableFuture<Void> echo)
      throws InterruptedException, ExecutionException, TimeoutException {
    echo.get(Load.LIMIT.toSeconds(), TimeUnit.SECONDS);
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
    int length = bytes.readableBytes();
    Load.check(length <= due.readableBytes() && due.readSlice(length).equals(bytes), "an echo");
    if (!due.isReadable()) {
      whole.complete(null);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    whole.completeExceptionally(cause);
    context.close();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    whole.completeExceptionally(new EOFException("Closed " + due.readableBytes() + " bytes early"));
    context.fireChannelInactive();
  }
}
