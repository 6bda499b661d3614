package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stream that was cut short ends with an error at its reader, and a whole one without. */
abstract class ResetContract extends ChannelFixture {
  ResetContract(Fabric fabric) {
    super(fabric);
  }

  private static void assertReset(Side side) {
    assertThat(side.awaitFailure()).isInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 1_000_000})
  void aCloseEndsThePeerInOrderAfterAllItsBytes(int length) {
    connect(QUIET);
    byte[] bytes = Fabric.randomBytes(length);

    server.send(bytes);
    server.channel.close();

    client.awaitClosedInOrder();
    assertThat(client.awaitBytes(length)).isEqualTo(bytes);
  }

  @Test
  void aCloseJustAsTheClientHasConnectedIsOrderlyAndSendsTheGreeting() {
    // On one loop, the server cannot have heard yet that the client is connected.
    loops = loops.next();
    greeting = new byte[] {1, 2, 3};
    client = new Side();
    client.active.thenRun(() -> arrived.remove().channel.close());

    dial(listen(QUIET), QUIET, client);

    client.awaitClosedInOrder();
    assertThat(client.awaitBytes(3)).isEqualTo(greeting);
  }

  @Test
  void anAbortIsAResetAtThePeer() {
    connect(QUIET);
    assertThatBytesFlowBothWays();

    server.channel.config().setOption(ChannelOption.SO_LINGER, 0);
    server.channel.close();

    assertThat(client.awaitFailure()).hasMessageStartingWith("Connection reset by peer");
  }

  @Test
  void aCloseThatGivesUpOnItsWritesIsAResetAtThePeer() {
    connect(QUIET.withCloseTimeout(Duration.ofMillis(100)).withBufferPool(0));
    Fabric.on(client.channel.eventLoop(), () -> client.channel.config().setAutoRead(false));

    ChannelFuture write = server.send(new byte[8 * RdmaSettings.defaults().windowMemory()]);
    server.channel.close();

    assertReset(client);
    assertThat(write).failsWithin(PATIENCE);
  }

  @Test
  void aFileThatCannotBeReadIsAResetAtThePeer(@TempDir Path folder) {
    connect(QUIET);
    assertThatBytesFlowBothWays();

    server.channel.writeAndFlush(new DefaultFileRegion(folder.resolve("none").toFile(), 0, 100));

    assertReset(client);
  }

  @Test
  void aCloseThatLeavesInputUnreadDeliversItsBytesAndThenResets() {
    connect(QUIET);
    Fabric.on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));
    server.channel.config().setRecvByteBufAllocator(new FixedRecvByteBufAllocator(1));
    done(client.send(new byte[1000]));
    server.channel.read();
    await().atMost(PATIENCE).until(() -> server.receivedCount.get() > 0);

    server.send(new byte[] {7});
    server.channel.close();

    assertReset(client);
    assertThat(client.awaitBytes(1)).containsExactly(7);
  }
}
