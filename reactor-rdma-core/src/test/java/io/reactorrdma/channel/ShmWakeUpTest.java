package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** More connections than a loop scans, woken first by their sockets and then by the ready file. */
class ShmWakeUpTest extends ChannelFixture {
  ShmWakeUpTest() {
    super(Fabric.shm());
  }

  @ParameterizedTest
  @ValueSource(strings = {"spinning", "sleeping", "epoll", "nio"})
  void noMessageGoesUnheardWhileConnectionsComeAndGo(String kind) {
    loops =
        new MultiThreadIoEventLoopGroup(
            2,
            switch (kind) {
              case "epoll" -> EpollIoHandler.newFactory();
              case "nio" -> NioIoHandler.newFactory();
              default -> RdmaIoHandler.newFactory();
            });
    fabric.closeLater(() -> loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly());
    RdmaSettings settings = kind.equals("sleeping") ? QUIET.withSpinTime(Duration.ZERO) : QUIET;
    echoes = true;
    InetSocketAddress address = listen(settings);
    List<Side> clients = new ArrayList<>();
    Random random = new Random(kind.hashCode());

    for (int round = 0; round < 40; round++) {
      while (clients.size() < 80) {
        connect(address, settings);
        clients.add(client);
      }
      List<Side> busy = clients.stream().filter(side -> random.nextInt(3) > 0).toList();
      List<Integer> before = busy.stream().map(side -> side.receivedCount.get()).toList();
      byte mark = (byte) round;
      busy.forEach(side -> side.send(new byte[] {mark}));
      for (int i = 0; i < busy.size(); i++) {
        assertThat(busy.get(i).awaitBytes(before.get(i) + 1)).endsWith(mark);
      }
      done(clients.remove(random.nextInt(clients.size())).channel.close());
    }
  }
}
