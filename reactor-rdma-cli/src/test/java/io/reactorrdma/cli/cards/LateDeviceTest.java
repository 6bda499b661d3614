package io.reactorrdma.cli.cards;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.testing.Cards;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.verbs.RdmaProvider;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.netty.DisposableServer;

/** The guest's only device goes and comes back, which no test in a shared guest could do. */
@Cards
class LateDeviceTest extends CardFixture {
  @Test
  void anIdleDeviceIsLetGoAndAWildcardServerUsesOneThatAppearsLater() {
    DisposableServer earlier = cache(PATIENT).bindNow(PATIENCE);
    RespClient client = respClient(earlier.port(), PATIENT);
    assertThatItStores(client, 10);
    client.dispose();
    earlier.disposeNow(PATIENCE);

    Guest.run("rdma link delete rxe0");
    DisposableServer server;
    try {
      server = cache(PATIENT).host("0.0.0.0").bindNow(PATIENCE);
      assertThat(providers(server)).containsExactly(RdmaProvider.shm());
    } finally {
      Guest.run("rdma link add rxe0 type rxe netdev lab0");
    }

    await().atMost(Duration.ofSeconds(10)).until(() -> providers(server).size() == 2);
    assertThatItStores(respClient(server.port(), PATIENT), 300_000);
  }

  private static List<RdmaProvider> providers(DisposableServer server) {
    return ((RdmaServerSocketChannel) server.channel()).providers();
  }
}
