package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FileRegion;
import io.reactorrdma.connection.internal.pool.Span;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a program that sends large messages gets, with no change to its code. */
abstract class LargeMessagesContract extends LaneFixture {
  LargeMessagesContract(Fabric fabric) {
    super(fabric);
  }

  @Test
  void aBufferFromTheAllocatorIsNeverCopiedAndAnyOtherOnceAtTheSender() {
    connectWithLane(QUIET.withMaxConnections(1));
    byte[] bytes = randomBytes(MIB);

    assertThat(copiesOf(client, server, direct(client, bytes))).isEqualTo(new Copies(0, 0));
    assertThat(copiesOf(client, server, direct(client, bytes).slice(3, BLOCK + 5).asReadOnly()))
        .isEqualTo(new Copies(0, 0));
    assertThat(copiesOf(server, client, direct(server, bytes))).isEqualTo(new Copies(0, 0));
    assertThat(copiesOf(client, server, Unpooled.wrappedBuffer(bytes)))
        .isEqualTo(new Copies(staged(MIB), 0));
    assertThat(copiesOf(client, server, Unpooled.directBuffer().writeBytes(bytes, 0, BLOCK)))
        .isEqualTo(new Copies(staged(BLOCK), 0));
  }

  @Test
  void aCompositeIsGatheredAndOnlyItsForeignPartsAreCopied() {
    connectWithLane(QUIET);
    ByteBuf composite =
        client
            .channel
            .alloc()
            .compositeBuffer()
            .addComponents(
                true,
                direct(client, randomBytes(70_000)),
                Unpooled.wrappedBuffer(randomBytes(9)),
                direct(client, randomBytes(300_000)));

    Copies copies = copiesOf(client, server, composite);

    // A device with few pieces in a request stages the bytes that follow the last.
    assertThat(copies.out())
        .isBetween(staged(9), fabric.capabilities().maxScatterGather() >= 3 ? 9L : BLOCK);
    assertThat(copies.in()).isZero();
  }

  @Test
  void aSliceOfACompositeIsGatheredTooAndRepeatedMemoryKeepsItsPlace() {
    connectWithLane(QUIET);
    ByteBuf first = direct(client, randomBytes(300_000));
    CompositeByteBuf composite =
        client
            .channel
            .alloc()
            .compositeBuffer()
            .addComponents(true, first, direct(client, randomBytes(200_000)));
    Copies copies = copiesOf(client, server, composite.retainedSlice(100_000, 350_000));
    assertThat(copies).isEqualTo(new Copies(0, 0));

    composite.addComponents(true, first.retainedSlice(), direct(client, randomBytes(100_000)));
    assertThat(copiesOf(client, server, composite.slice(750_000, 150_000)))
        .isEqualTo(new Copies(staged(150_000), 0));
  }

  @Test
  void whatAHandlerWritesBackLeavesFromTheMemoryInWhichItArrived() {
    connectWithLane(QUIET);
    server.echo = true;
    assertThat(copiesOf(client, client, direct(client, randomBytes(MIB))))
        .isEqualTo(new Copies(0, 0));
  }

  @Test
  void smallAndLargeWritesKeepTheirOrderUpToAClose() {
    connectWithLane(QUIET);
    byte[] bytes = randomBytes(2 * MIB);
    Random random = new Random(1);
    for (int at = 0; at < bytes.length; ) {
      int length =
          Math.min(
              bytes.length - at,
              random.nextInt(new int[] {20, 20_000, 300_000}[random.nextInt(3)]));
      byte[] part = Arrays.copyOfRange(bytes, at, at + length);
      client.channel.write(
          random.nextBoolean() ? direct(client, part) : Unpooled.wrappedBuffer(part));
      if (random.nextInt(3) == 0) {
        client.channel.flush();
      }
      at += length;
    }
    client.channel.flush().close();

    server.awaitClosedInOrder();
    assertThat(server.awaitBytes(bytes.length)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFileIsReadOffTheLoopAndTakesTheSamePath(boolean lane, @TempDir Path folder)
      throws IOException {
    if (lane) {
      connectWithLane(QUIET);
    } else {
      connect(QUIET.withBufferPool(0));
    }
    byte[] bytes = randomBytes(MIB + BLOCK);
    Set<Boolean> onLoop = ConcurrentHashMap.newKeySet();
    FileRegion file =
        new DefaultFileRegion(
            Files.write(folder.resolve("file"), bytes).toFile(), 0, bytes.length) {
          @Override
          public long transferTo(WritableByteChannel target, long position) throws IOException {
            onLoop.add(client.channel.eventLoop().inEventLoop());
            return super.transferTo(target, position);
          }
        };
    Copies before = copies();

    client.channel.write(Unpooled.wrappedBuffer(new byte[] {1}));
    client.channel.write(file);
    done(client.send(new byte[] {2}));

    assertThat(server.awaitBytes(bytes.length + 2))
        .isEqualTo(
            ByteBuffer.allocate(bytes.length + 2).put((byte) 1).put(bytes).put((byte) 2).array());
    assertThat(onLoop).containsExactly(false);
    assertThat(file.refCnt()).isZero();
    assertThat(since(before))
        .isEqualTo(
            lane
                ? new Copies(bytes.length + staged(2), 2)
                : new Copies(since(before).out(), bytes.length + 2));
  }

  @Test
  void moreIsInFlightWhenTheReaderHasHadToWaitAndTheBlocksGoBackWhenIdle() {
    connectWithLane(QUIET);
    // The sender's loop pauses after each of its writes, as a long link would delay them.
    for (int round = 0; round < 2; round++) {
      ByteBuf buffer = direct(client, randomBytes(MIB + BLOCK));
      on(
          client.channel.eventLoop(),
          () -> {
            client.channel.writeAndFlush(buffer);
            for (long end = System.nanoTime() + 200_000_000; System.nanoTime() < end; ) {
              // The loop stands still.
            }
            return true;
          });
      server.takeBytes(MIB + BLOCK);
    }
    setAutoRead(server, false);
    done(client.channel.writeAndFlush(direct(client, randomBytes(MIB + BLOCK))));
    setAutoRead(server, true);
    server.takeBytes(MIB + BLOCK);

    long sends = total(Count.SENDS);
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> assertThat(total(Count.SENDS) - sends).as("empty messages").isGreaterThan(4));
    assertThat(copiesOf(client, server, direct(client, randomBytes(BLOCK))))
        .isEqualTo(new Copies(0, 0));
  }

  @Test
  void aPeerThatGoesInMidTransferFailsTheWriteAndCostsOnlyItsConnection() {
    InetSocketAddress address = listen(QUIET);
    connect(address, QUIET);
    warmUp(client, server);
    Side otherClient = client;
    Side otherServer = server;
    connect(address, QUIET);
    warmUp(client, server);
    setAutoRead(server, false);
    ByteBuf buffer = client.channel.alloc().directBuffer(20 * MIB).writerIndex(20 * MIB);
    ChannelFuture write = client.channel.writeAndFlush(buffer);

    server.channel.config().setOption(ChannelOption.SO_LINGER, 0);
    server.channel.close();

    assertThat(client.inactive).succeedsWithin(PATIENCE);
    assertThat(write.awaitUninterruptibly().cause()).isInstanceOf(IOException.class);
    await().atMost(PATIENCE).until(() -> buffer.refCnt() == 0);
    warmUp(otherClient, otherServer);
  }

  @Test
  void onlyACardTakesBuffersThatNettyWouldPoolFromTheArena() {
    connect(listen(QUIET), QUIET);
    ByteBuf pooled = client.channel.alloc().directBuffer(MIB);
    ByteBuf larger = client.channel.alloc().directBuffer(MIB + 1);

    assertThat(Span.behind(pooled) == null).isEqualTo(fabric.provider == RdmaProvider.shm());
    assertThat(Span.behind(larger)).isNotNull();
    pooled.release();
    larger.release();
  }

  @Test
  void anEndWithThePoolOffHasEveryByteCopiedAndKeepsNettysAllocator() {
    connect(listen(QUIET.withBufferPool(0)), QUIET);

    assertThat(copiesOf(client, server, direct(client, randomBytes(MIB))).in()).isEqualTo(MIB);
    assertThat(fabric.open(ResourceTracker.Kind.QUEUE_PAIR)).isEqualTo(2);
    assertThat(client.channel.alloc()).isSameAs(ByteBufAllocator.DEFAULT);
  }

  @Test
  void aConnectionWhoseListenerHasClosedGoesOnByCopying() {
    RdmaServerSocketChannel listener = listen(fabric.address(0), QUIET);
    connect(listener.localAddress(), QUIET);
    done(listener.close());

    for (int i = 0; i < 3; i++) {
      assertThat(copiesOf(client, server, direct(client, randomBytes(BLOCK))).in())
          .isEqualTo(BLOCK);
    }
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.QUEUE_PAIR) == 2);
    assertThatBytesFlowBothWays();
  }
}
