package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollSocketChannelConfig;
import io.reactorrdma.channel.internal.move.Move;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ShmMovesTest extends MovesContract {
  ShmMovesTest() {
    super(Fabric.shm());
  }

  @Test
  void aQuietConnectionHoldsNothingOfTheProviders() {
    open();
    assertThatBytesFlowBothWays();

    assertThat(TransportKind.of(client.channel)).isEqualTo(TransportKind.TCP);
    assertThat(TransportKind.of(server.channel)).isEqualTo(TransportKind.TCP);
    assertThat(fabric.provider.tracker().snapshot()).isEmpty();
  }

  @Test
  @Tag("full")
  void anIdleConnectionGivesItsMemoryBackAndGoesOn() {
    long before = Move.IDLE.count();
    move(open());

    await().atMost(PATIENCE).until(() -> fabric.provider.tracker().pinnedBytes() == 0);

    assertThat(Move.IDLE.count()).isGreaterThan(before);
    assertThat(TransportKind.of(client.channel)).isEqualTo(TransportKind.TCP);
    assertThatBytesFlowBothWays();
  }

  @Test
  void theBusiestConnectionGetsTheLastOfTheBudget() {
    echoes = true;
    RdmaSettings oneConnection = settings.withPinnedBudget(2 * 300 * 1024);
    InetSocketAddress address = serve(oneConnection);
    Side quiet = new Side();
    move(open(address, oneConnection, quiet));
    Side quietServer = server;
    assertThat(tryToMove(open(address, oneConnection, new Side())).cause())
        .hasMessageContaining("budget is spent");
    long before = Move.DISPLACED.count();

    Pump pump = new Pump(2000);
    awaitPath(open(address, oneConnection, pump), kind);

    pump.assertThatItFlows();
    assertThat(Move.DISPLACED.count()).isGreaterThan(before);
    assertThat(TransportKind.of(quiet.channel)).isEqualTo(TransportKind.TCP);
    client = quiet;
    server = quietServer;
    assertThatBytesFlowBothWays();
  }

  @Test
  void aHalfCloseClosesAPeerThatDoesNotAllowOne() {
    RdmaSocketChannel channel = open();

    client.send(new byte[] {1});
    done(channel.shutdownOutput());

    server.awaitClosedInOrder();
    client.awaitClosedInOrder();
    assertThat(server.awaitBytes(0)).containsExactly(1);
  }

  @Test
  void theSocketLooksForADeadHostAsTheSettingsSayAndTrustsALivingOneAgain() {
    RdmaSettings usual = RdmaSettings.defaults();
    client = new Side();
    Channel channel = open(serve(usual), usual, client);
    move(channel);
    breakLeg(channel);
    assertThatBytesFlowBothWays();

    for (Channel end : List.of(channel, server.channel)) {
      EpollSocketChannelConfig socket = (EpollSocketChannelConfig) socketOf(end).config();
      assertThat(socket.isKeepAlive()).isTrue();
      assertThat(socket.getTcpKeepIdle() + socket.getTcpKeepIntvl() * socket.getTcpKeepCnt())
          .isEqualTo(8);
      await().atMost(PATIENCE).until(() -> socket.getTcpUserTimeout() == 0);
    }
  }

  @Test
  void aStreamMovesOnNioLoopsToo() {
    useNioLoops();
    echoes = true;
    Pump pump = new Pump(100_000);
    Channel channel = open(serve(RdmaSettings.defaults()), RdmaSettings.defaults(), pump);
    move(channel);

    breakLeg(channel);

    pump.assertThatItFlows();
    assertThat(socketOf(channel).config().getOption(ChannelOption.SO_KEEPALIVE)).isTrue();
  }

  @Test
  void anAbortIsAResetAtThePeer() {
    Channel channel = open();
    move(channel);

    channel.config().setOption(ChannelOption.SO_LINGER, 0);
    channel.close();

    assertThat(server.awaitFailure()).hasMessageContaining("Connection reset");
  }
}
