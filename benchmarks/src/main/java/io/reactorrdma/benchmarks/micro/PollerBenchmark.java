package io.reactorrdma.benchmarks.micro;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ManualIoEventLoop;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * Turns a polling loop by hand. It holds both ends of each connection, so the figures are our own
 * work, with no waiting and no traffic between cores.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls connect first.
public class PollerBenchmark {
  private static final int SIZE = 64;
  private static final RdmaSettings NO_SPINNING =
      RdmaSettings.defaults().withSpinTime(Duration.ZERO);

  @Param({"1", "100"})
  public int connections;

  private ManualIoEventLoop loop;
  private Channel client;
  private long sent;
  private long echoed;

  @Setup
  public void connect() {
    loop = new ManualIoEventLoop(Thread.currentThread(), RdmaIoHandler.newFactory());
    Channel listener =
        await(
            new ServerBootstrap()
                .group(loop)
                .channel(RdmaServerSocketChannel.class)
                .option(RdmaChannelOption.SETTINGS, NO_SPINNING)
                .childHandler(new Echo())
                .bind("127.0.0.1", 0));
    Bootstrap dialer =
        new Bootstrap()
            .group(loop)
            .channel(RdmaSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, NO_SPINNING)
            .handler(new Checker());
    for (int i = 0; i < connections; i++) {
      client = await(dialer.connect(listener.localAddress()));
    }
  }

  @TearDown
  public void close() {
    Future<?> stopped = loop.shutdownGracefully(0, 5, TimeUnit.SECONDS);
    while (!stopped.isDone()) {
      loop.runNow();
    }
  }

  /** One turn, with nothing to do. */
  @Benchmark
  public int emptyTurn() {
    return loop.runNow();
  }

  /** 64 bytes there and back on one of the connections. */
  @Benchmark
  public void roundTrip() {
    ByteBuf message = client.alloc().directBuffer(SIZE).writeLong(++sent).writeZero(SIZE - 8);
    client.writeAndFlush(message, client.voidPromise());
    while (echoed != sent) {
      loop.runNow();
      if (!client.isActive()) {
        throw new IllegalStateException("Message " + sent + " was lost, or its echo was wrong");
      }
    }
  }

  private Channel await(ChannelFuture future) {
    while (!future.isDone()) {
      loop.run(TimeUnit.MILLISECONDS.toNanos(1));
    }
    return future.syncUninterruptibly().channel();
  }

  @ChannelHandler.Sharable
  private static final class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      context.writeAndFlush(message, context.voidPromise());
    }
  }

  @ChannelHandler.Sharable
  private final class Checker extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ByteBuf echo = (ByteBuf) message;
      if (echo.readableBytes() == SIZE && echo.readLong() == sent) {
        echoed = sent;
      } else {
        context.close();
      }
      echo.release();
    }
  }
}
