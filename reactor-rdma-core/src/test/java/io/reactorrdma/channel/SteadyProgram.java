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
 * Passes 64 bytes to and fro between two channels, for a JVM of its own with no search for leaks,
 * and prints what a loop allocated. Its arguments are an address, a count, and the number of loops:
 * one that spins, or two that sleep.
 */
final class SteadyProgram extends ChannelInboundHandlerAdapter {
  /** Files that are looked for only so that a trace of system calls shows where the count runs. */
  static final String MARK = "/steady-";

  static final String START = MARK + "start";
  static final String END = MARK + "end";

  private static final CompletableFuture<String> result = new CompletableFuture<>();
  private static final com.sun.management.ThreadMXBean THREADS =
      (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

  private static int count;
  private static long pauseNs;
  private static int messages;
  private static long allocatedAtStart;

  private SteadyProgram() {}

  public static void main(String[] arguments) throws Exception {
    count = Integer.parseInt(arguments[1]);
    THREADS.getCurrentThreadAllocatedBytes();
    int loops = Integer.parseInt(arguments[2]);
    // Long enough that the other loop has gone to sleep when its message comes.
    pauseNs = loops == 1 ? 0 : 200_000;
    EventLoopGroup loop =
        new MultiThreadIoEventLoopGroup(
            loops, new DefaultThreadFactory("steady", true), RdmaIoHandler.newFactory());
    RdmaSettings settings =
        RdmaSettings.defaults().withSpinTime(Duration.ofSeconds(loops == 1 ? 10 : 0));
    Channel server =
        new ServerBootstrap()
            .group(loop.next())
            .channel(RdmaServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings)
            .childHandler(new SteadyProgram())
            .bind(arguments[0], 0)
            .sync()
            .channel();
    new Bootstrap()
        .group(loop.next())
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
    if (++messages <= 2) {
      boolean unused = new File(MARK + "loop").exists();
    }
    if (messages == count) {
      boolean unused = new File(START).exists();
      allocatedAtStart = THREADS.getCurrentThreadAllocatedBytes();
    }
    if (messages < 2 * count) {
      for (long endNs = System.nanoTime() + pauseNs; System.nanoTime() - endNs < 0; ) {
        Thread.onSpinWait();
      }
      context.writeAndFlush(message, context.voidPromise());
      return;
    }
    long allocated = THREADS.getCurrentThreadAllocatedBytes() - allocatedAtStart;
    boolean unused = new File(END).exists();
    result.complete("allocated " + allocated);
  }
}
