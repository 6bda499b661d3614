package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code kill -9} on shm, between processes that have a folder to themselves. */
class KilledProcessTest {
  private static final int PORT = 7000;
  private static final int CONNECTIONS = 8;

  @TempDir Path folder;

  /** A server or its client. Half of the connections are idle, and half bounce bytes for ever. */
  @ChannelHandler.Sharable
  static final class Peer extends ChannelInboundHandlerAdapter {
    // With no probes, only the socket can tell.
    private static final RdmaSettings SETTINGS =
        RdmaSettings.defaults().withKeepalive(Duration.ZERO).withDeadPeerTimeout(Duration.ZERO);

    private final AtomicInteger reads = new AtomicInteger();
    private final AtomicInteger resets = new AtomicInteger();

    public static void main(String[] arguments) throws IOException {
      Peer peer = new Peer();
      if (arguments[0].equals("server")) {
        new ServerBootstrap()
            .group(DefaultLoops.group())
            .channel(RdmaServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, SETTINGS)
            .childHandler(peer)
            .bind("127.0.0.1", PORT)
            .syncUninterruptibly();
      } else {
        for (int i = 0; i < CONNECTIONS; i++) {
          new Bootstrap()
              .group(DefaultLoops.group())
              .channel(RdmaSocketChannel.class)
              .option(RdmaChannelOption.SETTINGS, SETTINGS)
              .handler(peer)
              .connect("127.0.0.1", PORT)
              .syncUninterruptibly()
              .channel()
              .writeAndFlush(Unpooled.wrappedBuffer(new byte[i % 2 * 200_000]));
        }
      }
      System.out.println("ready");
      System.in.readAllBytes();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      context.writeAndFlush(bytes);
      if (reads.incrementAndGet() == 100) {
        System.out.println("busy");
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      System.out.println(
          cause.getMessage().contains("went away") ? "reset " + resets.incrementAndGet() : cause);
    }
  }

  private Child start(String role) {
    Child child = Child.java(List.of("-Dreactor.rdma.shm.dir=" + folder), Peer.class, role);
    try {
      child.awaitLine("ready");
      return child;
    } catch (RuntimeException | AssertionError e) {
      child.close();
      throw e;
    }
  }

  private static void killAndExpect(Child victim, Child survivor, String report) {
    victim.process().destroyForcibly().onExit().join();
    long killedNs = System.nanoTime();
    survivor.awaitLine(report);
    assertThat(Duration.ofNanos(System.nanoTime() - killedNs)).isLessThan(Duration.ofSeconds(3));
  }

  @Test
  void aServerNoticesEachKilledClientAtOnceAndServesTheNext() {
    try (Child server = start("server")) {
      for (int round = 1; round <= 2; round++) {
        try (Child client = start("client")) {
          client.awaitLine("busy");
          killAndExpect(client, server, "reset " + round * CONNECTIONS);
        }
      }
    }
  }

  @Test
  void aClientNoticesAKilledServerAtOnceAndARestartGetsItsPortAndRemovesItsFiles()
      throws IOException {
    long filesOfAFreshServer;
    try (Child server = start("server")) {
      filesOfAFreshServer = files();
      try (Child client = start("client")) {
        client.awaitLine("busy");
        killAndExpect(server, client, "reset " + CONNECTIONS);
      }
    }
    assertThat(files()).isGreaterThan(filesOfAFreshServer + CONNECTIONS);

    try (Child server = start("server")) {
      assertThat(files()).isEqualTo(filesOfAFreshServer);
      try (Child client = start("client")) {
        client.awaitLine("busy");
      }
    }
  }

  private long files() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.count();
    }
  }
}
