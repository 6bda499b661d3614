package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Two channels with their bulk lane open. */
abstract class LaneFixture extends ChannelFixture {
  static final int MIB = 1 << 20;
  static final int BLOCK = 256 * 1024;

  /** What our code has copied, at both ends. */
  record Copies(long out, long in) {}

  LaneFixture(Fabric fabric) {
    super(fabric);
  }

  void connectWithLane(RdmaSettings settings) {
    connect(settings);
    warmUp(client, server);
  }

  /**
   * Sends until the lane is open and the allocator's memory is registered, which nothing announces.
   */
  void warmUp(Side from, Side to) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(PATIENCE)
        .until(() -> copiesOf(from, to, direct(from, randomBytes(BLOCK))).equals(new Copies(0, 0)));
  }

  static ByteBuf direct(Side side, byte[] bytes) {
    return side.channel.alloc().directBuffer(bytes.length).writeBytes(bytes);
  }

  /** Sends the buffer, checks that it arrives, and returns the copies that this took. */
  Copies copiesOf(Side from, Side to, ByteBuf buffer) {
    byte[] bytes = ByteBufUtil.getBytes(buffer);
    Copies before = copies();
    done(from.channel.writeAndFlush(buffer));
    assertThat(to.takeBytes(bytes.length)).isEqualTo(bytes);
    return since(before);
  }

  Copies copies() {
    return new Copies(total(Count.BYTES_COPIED_OUT), total(Count.BYTES_COPIED_IN));
  }

  Copies since(Copies before) {
    return new Copies(copies().out() - before.out(), copies().in() - before.in());
  }

  long total(Count count) {
    return fabric.provider.tracker().counters().total(count);
  }

  long pinned() {
    return fabric.provider.tracker().pinnedBytes();
  }

  /** On shared memory the sender's one copy is the transfer itself, so nothing is staged. */
  long staged(long bytes) {
    return fabric.provider == RdmaProvider.shm() ? 0 : bytes;
  }

  static void setAutoRead(Side side, boolean on) {
    on(side.channel.eventLoop(), () -> side.channel.config().setAutoRead(on));
  }

  /** Has the side keep every buffer that it reads, until the test ends. */
  List<ByteBuf> keepAll(Side side) {
    List<ByteBuf> kept = new CopyOnWriteArrayList<>();
    ChannelHandler keeper =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext context, Object message) {
            kept.add(((ByteBuf) message).retainedSlice());
            context.fireChannelRead(message);
          }
        };
    // A handler that another thread adds is passed over until the loop has told it so.
    on(side.channel.eventLoop(), () -> side.channel.pipeline().addFirst(keeper));
    fabric.closeLater(() -> kept.forEach(ByteBuf::release));
    return kept;
  }

  static byte[] join(List<ByteBuf> buffers) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    buffers.forEach(buffer -> all.writeBytes(ByteBufUtil.getBytes(buffer)));
    return all.toByteArray();
  }
}
