package io.reactorrdma.doctor;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetAddress;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.FutureMono;

/**
 * Has an address of this host echo a stream to itself. The messages have sizes on both sides of
 * every inline limit that a card is known to have, and together fill the receive ring several
 * times. Blocks the calling thread.
 */
final class StreamSelfTest {
  private static final int[] SIZES = {
    1, 32, 33, 48, 49, 60, 61, 80, 81, 96, 97, 101, 102, 188, 189, 4096, 4097, 65_537, 200_000,
    300_000
  };

  private StreamSelfTest() {}

  /** Throws if the stream fails. */
  static void run(InetAddress address, RdmaSettings given, Duration patience) {
    // A larger receive ring would never be used up.
    RdmaSettings settings =
        given.withWindowMemory(
            Math.min(given.windowMemory(), RdmaSettings.defaults().windowMemory()));
    Checker checker = new Checker();
    ChannelFuture bound =
        new ServerBootstrap()
            .group(DefaultLoops.group())
            .channel(RdmaServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings)
            .childHandler(new Echo(checker.echoed))
            .bind(address, 0);
    try {
      FutureMono.from(bound).block(patience);
      ChannelFuture connected =
          new Bootstrap()
              .group(DefaultLoops.group())
              .channel(RdmaSocketChannel.class)
              .option(RdmaChannelOption.SETTINGS, settings)
              .handler(checker)
              .connect(bound.channel().localAddress());
      try {
        FutureMono.from(connected).block(patience);
        Mono.fromFuture(checker.echoed).block(patience);
      } finally {
        connected.channel().close().awaitUninterruptibly(patience.toMillis());
      }
    } finally {
      bound.channel().close().awaitUninterruptibly(patience.toMillis());
    }
  }

  @Sharable
  private static final class Echo extends SimpleChannelInboundHandler<ByteBuf> {
    private final CompletableFuture<Void> echoed;

    Echo(CompletableFuture<Void> echoed) {
      this.echoed = echoed;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      context.writeAndFlush(bytes.retain());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      echoed.completeExceptionally(cause);
    }
  }

  /** Sends each message when the last is back, so that no two leave as one write. */
  private static final class Checker extends SimpleChannelInboundHandler<ByteBuf> {
    final CompletableFuture<Void> echoed = new CompletableFuture<>();
    private ByteBuf due = Unpooled.EMPTY_BUFFER;
    private int sent;

    @Override
    public void channelActive(ChannelHandlerContext context) {
      sendNext(context);
    }

    private void sendNext(ChannelHandlerContext context) {
      if (sent == SIZES.length) {
        echoed.complete(null);
        return;
      }
      byte[] message = new byte[SIZES[sent]];
      new SplittableRandom(sent++).nextBytes(message);
      due = Unpooled.wrappedBuffer(message);
      context.writeAndFlush(Unpooled.wrappedBuffer(message));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      int length = bytes.readableBytes();
      if (length > due.readableBytes() || !due.readSlice(length).equals(bytes)) {
        fail("came back changed; check the device and its driver", null);
      } else if (!due.isReadable()) {
        sendNext(context);
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      fail("failed", cause);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      fail("was cut short", null);
    }

    private void fail(String how, @Nullable Throwable cause) {
      echoed.completeExceptionally(
          new IllegalStateException("A message of " + due.capacity() + " bytes " + how, cause));
    }
  }
}
