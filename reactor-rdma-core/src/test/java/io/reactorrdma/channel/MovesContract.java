package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.reactorrdma.channel.internal.move.Move;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.Count;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A connection in mode AUTO between two ends of this library. */
abstract class MovesContract extends MovesFixture {
  MovesContract(Fabric fabric) {
    super(fabric);
  }

  @Test
  void aBusyStreamMovesByItselfAndLosesNoByteWhenEitherEndBreaks() {
    echoes = true;
    long failures = Move.FAILED.count();
    Pump pump = new Pump(300_000);
    Channel channel = open(serve(settings), settings, pump);
    awaitPath(channel, kind);

    for (Channel end : new Channel[] {channel, server.channel}) {
      move(channel);
      pump.assertThatItFlows();
      breakLeg(end);
      pump.assertThatItFlows();
    }

    awaitPath(channel, kind);
    pump.assertThatItFlows();
    assertThat(Move.FAILED.count()).isGreaterThanOrEqualTo(failures + 4);
    assertThat(channel.localAddress()).isEqualTo(server.channel.remoteAddress());
    assertThat(server.errors).isEmpty();
  }

  @Test
  void aCloseDeliversWhatThePeerHasNotReadAndIsNoFailure() {
    byte[] bytes = randomBytes(100_000);
    move(open());
    server.channel.config().setAutoRead(false);

    done(client.send(bytes));
    done(client.channel.close());

    server.channel.config().setAutoRead(true);
    server.awaitClosedInOrder();
    assertThat(server.awaitBytes(0)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aProcessMayExitOnceItsCloseIsDoneThoughASlowPeerStillHasFramesToSend(boolean onNio)
      throws Exception {
    if (onNio) {
      useNioLoops();
    }
    byte[] half = randomBytes(400_000);
    client = new Side();
    RdmaSocketChannel channel = open(serve(settings), settings.withCloseTimeout(PATIENCE), client);
    server.channel.config().setAutoRead(false).setOption(ChannelOption.SO_RCVBUF, 32 << 10);
    channel.config().setSendBufferSize(1 << 20);
    Channel socket = socketOf(channel);
    client.send(half);
    channel.moveNow();
    client.send(half);
    channel.close().addListener(closed -> socket.close());

    while (server.channel.isOpen()) {
      server.channel.read();
      Thread.sleep(20);
    }

    server.awaitClosedInOrder();
    assertThat(server.awaitBytes(0)).hasSize(2 * half.length).startsWith(half).endsWith(half);
  }

  @Test
  void aHalfCloseFollowsTheLastByteAndLeavesTheOtherDirectionToMove() {
    byte[] bytes = randomBytes(400_000);
    RdmaSocketChannel channel = open();
    allowHalfClosure(server);
    move(channel);

    client.send(bytes);
    done(channel.shutdownOutput());

    await().atMost(PATIENCE).until(((RdmaSocketChannel) server.channel)::isInputShutdown);
    assertThat(server.awaitBytes(0)).isEqualTo(bytes);
    assertThat(channel.isOutputShutdown()).isTrue();
    assertThat(client.send(bytes).awaitUninterruptibly().cause())
        .isInstanceOf(ClosedChannelException.class);
    server.send(bytes);
    breakLeg(channel);
    assertThat(client.awaitBytes(bytes.length)).isEqualTo(bytes);
    done(server.channel.close());
    client.awaitClosedInOrder();
  }

  @Test
  void aFileGoesOnAcrossMoves(@TempDir Path folder) throws IOException {
    byte[] bytes = randomBytes(5 << 20);
    Path file = Files.write(folder.resolve("file"), bytes);
    Channel channel = open();
    move(channel);
    server.channel.config().setAutoRead(false);

    ChannelFuture sent = channel.writeAndFlush(new DefaultFileRegion(file.toFile(), 0, 5 << 20));
    server.channel.read();
    server.awaitBytes(1);
    breakLeg(server.channel);
    awaitPath(channel, TransportKind.TCP);
    server.channel.config().setAutoRead(true);
    move(channel);

    done(sent);
    assertThat(server.awaitBytes(bytes.length)).isEqualTo(bytes);
  }

  @Test
  void largeMessagesAreNotCopiedAfterAMove() {
    Channel channel = open();
    ByteBuf message = channel.alloc().directBuffer(1 << 19).writeZero(1 << 19);
    move(channel);

    await()
        .atMost(PATIENCE)
        .until(
            () -> {
              long before = copiedBytes();
              done(channel.writeAndFlush(message.retainedDuplicate()));
              return server.takeBytes(1 << 19).length == 1 << 19 && copiedBytes() == before;
            });
    message.release();
  }

  private long copiedBytes() {
    var counters = fabric.provider.tracker().counters();
    return counters.total(Count.BYTES_COPIED_OUT) + counters.total(Count.BYTES_COPIED_IN);
  }
}
