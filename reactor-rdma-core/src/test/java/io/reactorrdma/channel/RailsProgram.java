package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.WriteBufferWaterMark;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.slf4j.LoggerFactory;

/**
 * One end of a stream that flows both ways between two guests with four links, every byte of it
 * checked. Each end cuts its further links and deletes its devices at random, and restores them.
 * Takes "server" or "client".
 */
final class RailsProgram extends ChannelInboundHandlerAdapter {
  private static final int PORT = 7000;
  private static final int LINKS = 4;
  private static final int FAULTS = 4;
  private static final String WORKING = "loss 0% rate 16mbit";
  private static final int MIB = 1 << 20;

  /** The stream repeats after this many bytes, which no size of a block divides. */
  private static final int PERIOD = 3 * MIB + 17;

  private static final ResourceTracker TRACKER = ((VerbsProvider) RdmaProvider.disni()).tracker();

  private final byte[] pattern = new byte[PERIOD + MIB];
  private final CompletableFuture<Channel> active = new CompletableFuture<>();
  private final CompletableFuture<Void> peerDone = new CompletableFuture<>();
  private volatile boolean sending = true;
  private boolean saidDone;
  private volatile long sent;
  private volatile long received;

  private RailsProgram() {
    new Random(1).nextBytes(pattern);
    for (int i = 0; i < pattern.length; i++) {
      pattern[i] = (byte) (pattern[i % PERIOD] | 1); // A zero ends the stream.
    }
  }

  public static void main(String[] arguments) throws Exception {
    boolean server = arguments[0].equals("server");
    ((Logger) LoggerFactory.getLogger(BulkLane.class.getPackageName())).setLevel(Level.DEBUG);
    Guest.run("for link in 0 1 2 3; do " + netem("$link", WORKING) + "; done");
    RailsProgram end = new RailsProgram();
    Channel channel = end.open(server);
    awaitBytesOnEveryCard();
    Random random = new Random(server ? 1 : 2);
    for (int fault = 0; fault < FAULTS; fault++) {
      int link = 1 + random.nextInt(LINKS - 1);
      boolean deletes = random.nextInt(3) == 0;
      Guest.run(deletes ? "rdma link delete rxe" + link : netem("" + link, "loss 100%"));
      report((deletes ? "Deleted " : "Cut ") + link);
      end.awaitMore((2 + random.nextInt(6)) * MIB);
      if (deletes) {
        Guest.run("rdma link add rxe%d type rxe netdev lab%1$d".formatted(link));
      }
      Guest.run(netem("" + link, WORKING));
      report("Restored " + link);
      end.awaitMore(random.nextInt(6) * MIB);
    }
    awaitBytesOnEveryCard();
    end.sending = false;
    channel.eventLoop().execute(() -> end.fill(channel));
    end.peerDone.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    System.out.printf(
        "Sent %d, received %d, failures %d%n",
        end.sent, end.received, TRACKER.counters().total(Count.FAILURES));
    if (!server) {
      channel.eventLoop().submit(() -> channel.close());
    }
    await().atMost(PATIENCE).until(() -> TRACKER.pinnedBytes() == 0);
    System.exit(0);
  }

  private static String netem(String link, String how) {
    return "tc qdisc replace dev lab%s root netem limit 10000 %s".formatted(link, how);
  }

  private static void report(String event) {
    System.out.printf(
        "%tT %s. KiB sent on each card: %s%n",
        LocalTime.now(ZoneOffset.UTC),
        event,
        IntStream.range(0, LINKS)
            .mapToObj(link -> TRACKER.counters().ofCard("rxe" + link).total(Count.BYTES_SENT) >> 10)
            .toList());
  }

  /** The limits are long, since the guests may stand still while the host is busy. */
  private Channel open(boolean server) throws Exception {
    RdmaSettings settings =
        RdmaSettings.defaults()
            .withDeadPeerTimeout(Duration.ofSeconds(18))
            .withConnectTimeout(PATIENCE)
            .withCloseTimeout(PATIENCE);
    if (server) {
      new ServerBootstrap()
          .group(DefaultLoops.group())
          .channel(RdmaServerSocketChannel.class)
          .option(RdmaChannelOption.SETTINGS, settings)
          .childHandler(this)
          .bind("0.0.0.0", PORT)
          .sync();
    } else {
      Bootstrap dialer =
          new Bootstrap()
              .group(DefaultLoops.group())
              .channel(RdmaSocketChannel.class)
              .option(RdmaChannelOption.SETTINGS, settings)
              .handler(this);
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofSeconds(1))
          .untilAsserted(
              () ->
                  assertThat(dialer.connect(System.getenv("RDMA_PEER"), PORT).await().cause())
                      .isNull());
    }
    return active.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  private static void awaitBytesOnEveryCard() {
    for (int link = 0; link < LINKS; link++) {
      Counters card = TRACKER.counters().ofCard("rxe" + link);
      long before = card.total(Count.BYTES_SENT);
      await().atMost(PATIENCE).until(() -> card.total(Count.BYTES_SENT) > before + MIB / 4);
      report("In use: " + link);
    }
  }

  private void awaitMore(int bytes) {
    long goal = sent + bytes;
    await().atMost(PATIENCE).until(() -> sent >= goal);
  }

  @Override
  public boolean isSharable() {
    return true;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    context.channel().config().setWriteBufferWaterMark(new WriteBufferWaterMark(MIB, 2 * MIB));
    active.complete(context.channel());
    fill(context.channel());
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    context.executor().execute(() -> fill(context.channel()));
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop writes.
  private void fill(Channel channel) {
    while (sending && channel.isWritable()) {
      int from = (int) (sent % PERIOD);
      sent += MIB;
      channel.writeAndFlush(channel.alloc().directBuffer(MIB).writeBytes(pattern, from, MIB));
    }
    if (!sending && !saidDone) {
      saidDone = true;
      channel.writeAndFlush(channel.alloc().buffer(1).writeByte(0));
    }
  }

  @Override
  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop writes.
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf buffer = (ByteBuf) message;
    boolean last = buffer.getByte(buffer.writerIndex() - 1) == 0;
    int length = buffer.readableBytes() - (last ? 1 : 0);
    ByteBuffer expected = ByteBuffer.wrap(pattern, (int) (received % PERIOD), length);
    if (!buffer.nioBuffer(buffer.readerIndex(), length).equals(expected)) {
      throw new AssertionError("The bytes from " + received + " are wrong");
    }
    received += length;
    buffer.release();
    if (last) {
      peerDone.complete(null);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    cause.printStackTrace(System.out);
    Runtime.getRuntime().halt(1);
  }
}
