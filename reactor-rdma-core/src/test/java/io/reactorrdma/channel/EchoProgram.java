package io.reactorrdma.channel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.testing.Child;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * An echo server on shm, or a crowd of its clients, for tests that give them a folder of their own.
 */
@ChannelHandler.Sharable
final class EchoProgram extends ChannelInboundHandlerAdapter {
  private static final int PORT = 7000;
  private static final int CONNECTING_AT_ONCE = 32;

  static Child start(Path folder, String heap, String... arguments) {
    return Child.java(
        List.of(
            "-Dreactor.rdma.shm.dir=" + folder,
            "-Xmx" + heap,
            "-XX:-UseSerialGC",
            "-XX:+UseG1GC",
            "-Dio.netty.leakDetection.level=disabled"),
        EchoProgram.class,
        arguments);
  }

  /** Takes {@code server SHARED_POOL} or {@code clients COUNT}, and answers each line of input. */
  public static void main(String[] arguments) throws IOException {
    int number = Integer.parseInt(arguments[1]);
    RdmaSettings settings = ChannelFixture.QUIET.withWindowMemory(8192);
    Supplier<String> answer =
        arguments[0].equals("server")
            ? serve(settings.withSharedPool(number))
            : connect(settings, number);
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(line + ": " + answer.get());
    }
  }

  private static Supplier<String> serve(RdmaSettings settings) {
    ChannelFixture.done(
            new ServerBootstrap()
                .group(DefaultLoops.group())
                .channel(RdmaServerSocketChannel.class)
                .option(RdmaChannelOption.SETTINGS, settings)
                .childHandler(new EchoProgram())
                .bind("127.0.0.1", PORT))
        .closeFuture()
        .addListener(closed -> System.out.println("stopped listening"));
    ResourceTracker tracker = Fabric.shm().provider.tracker();
    return () -> {
      System.gc();
      long heapMib = (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 20;
      return tracker.snapshot().getOrDefault(ResourceTracker.Kind.QUEUE_PAIR, 0)
          + " open, MiB "
          + heapMib;
    };
  }

  private static Supplier<String> connect(RdmaSettings settings, int count) {
    Bootstrap clients =
        new Bootstrap()
            .group(DefaultLoops.group())
            .channel(RdmaSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings);
    List<Side> sides = Stream.generate(Side::new).limit(count).toList();
    for (int from = 0; from < count; from += CONNECTING_AT_ONCE) {
      sides.subList(from, Math.min(count, from + CONNECTING_AT_ONCE)).stream()
          .map(side -> clients.clone().handler(side).connect("127.0.0.1", PORT))
          .toList()
          .forEach(ChannelFixture::done);
    }
    Side first = sides.get(0);
    Supplier<String> echo =
        () -> {
          int before = first.receivedCount.get();
          first.send(new byte[20_000]);
          return "echoed " + (first.awaitBytes(before + 20_000).length - before);
        };
    System.out.println(echo.get());
    return echo;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    context.writeAndFlush(bytes);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (!(cause instanceof IOException)) {
      System.out.println(cause);
    }
  }

  /** Has the program answer once more, and returns the answer. */
  static String ask(Child program) throws IOException {
    String question = "question " + System.nanoTime();
    program.tell(question);
    return program.awaitLine(question + ": ").substring(question.length() + 2);
  }
}
