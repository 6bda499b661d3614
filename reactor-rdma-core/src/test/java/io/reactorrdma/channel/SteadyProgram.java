package io.reactorrdma.channel;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.endpoint.RdmaSettings;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Passes 64 bytes to and fro between two channels of one spinning loop, for a JVM of its own with
 * no search for leaks, and prints what the loop allocated. Its arguments are an address and a
 * count.
 */
final class SteadyProgram extends ChannelInboundHandlerAdapter {
  /** Files that are looked for only so that a trace of system calls shows where the count runs. */
  static final String START = "/steady-start";

  static final String END = "/steady-end";

  private static final CompletableFuture<String> result = new CompletableFuture<>();
  private static final com.sun.management.ThreadMXBean THREADS =
      (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

  private static int count;
  private static int messages;
  private static long allocatedAtStart;

  private SteadyProgram() {}

  public static void main(String[] arguments) throws Exception {
    count = Integer.parseInt(arguments[1]);
    THREADS.getCurrentThreadAllocatedBytes();
    EventLoopGroup loop =
        new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("steady", true), RdmaIoHandler.newFactory());
    RdmaSettings settings = RdmaSettings.defaults().withSpinTime(Duration.ofSeconds(10));
    Channel server =
        new ServerBootstrap()
            .group(loop)
            .channel(RdmaServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings)
            .childHandler(new SteadyProgram())
            .bind(arguments[0], 0)
            .sync()
            .channel();
    new Bootstrap()
        .group(loop)
        .channel(RdmaSocketChannel.class)
        .option(RdmaChannelOption.SETTINGS, settings)
        .handler(new SteadyProgram())
        .connect(server.localAddress())
        .sync()
        .channel()
        .writeAndFlush(Unpooled.directBuffer().writeZero(64));
    System.out.println(result.get());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (++messages == count) {
      boolean unused = new File(START).exists();
      allocatedAtStart = THREADS.getCurrentThreadAllocatedBytes();
    }
    if (messages < 2 * count) {
      context.writeAndFlush(message, context.voidPromise());
      return;
    }
    long allocated = THREADS.getCurrentThreadAllocatedBytes() - allocatedAtStart;
    boolean unused = new File(END).exists();
    result.complete("allocated " + allocated);
  }
}
