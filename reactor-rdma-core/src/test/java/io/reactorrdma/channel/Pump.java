package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.fixtures.Fabric;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;

/** Keeps an echo busy with messages of all sizes, and checks every byte that comes back. */
final class Pump extends ChannelInboundHandlerAdapter {
  /** A prime, so that a byte in the wrong place shows. */
  private static final int PERIOD = 1_000_003;

  private static final byte[] PATTERN = Fabric.randomBytes(PERIOD);

  private final Random random = new Random(1);
  private final int largest;
  private long sent;
  private long lastReadNs = System.nanoTime();
  private volatile long received;
  private volatile long longestPauseNs;
  private volatile Object failure;

  Pump(int largest) {
    this.largest = largest;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    send(context);
  }

  private void send(ChannelHandlerContext context) {
    while (sent - received < 2L * largest) {
      int at = (int) (sent % PERIOD);
      int length = Math.min(PERIOD - at, 1 + random.nextInt(random.nextBoolean() ? 200 : largest));
      sent += length;
      context.writeAndFlush(
          context.alloc().directBuffer(length).writeBytes(PATTERN, at, length),
          context.voidPromise());
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    long position = received;
    while (bytes.isReadable()) {
      int at = (int) (position % PERIOD);
      int length = Math.min(PERIOD - at, bytes.readableBytes());
      byte[] got = new byte[length];
      bytes.readBytes(got);
      if (!Arrays.equals(got, 0, length, PATTERN, at, at + length)) {
        failure = "wrong bytes after " + position;
      }
      position += length;
    }
    bytes.release();
    received = position;
    long nowNs = System.nanoTime();
    longestPauseNs = Math.max(longestPauseNs, nowNs - lastReadNs);
    lastReadNs = nowNs;
    send(context);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    failure = cause;
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    failure = failure == null ? "the channel has closed" : failure;
  }

  /** Waits until more has come back than was under way, and checks that nothing has gone wrong. */
  void assertThatItFlows() {
    long enough = received + 6L * largest;
    await()
        .pollInterval(Duration.ofMillis(2))
        .atMost(PATIENCE)
        .until(() -> received >= enough || failure != null);
    assertThat(failure).isNull();
  }

  /** Returns the longest wait between two reads since the last call. */
  Duration takeLongestPause() {
    Duration longest = Duration.ofNanos(longestPauseNs);
    longestPauseNs = 0;
    return longest;
  }
}
