package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.Channel;
import io.reactorrdma.channel.internal.move.Move;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Guest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A stream whose TCP address is not its card's, while that card fails in earnest. */
@ChangesGuest
@Tag("full")
class FabricFaultsLabTest extends MovesFixture {
  private static final String ADD_CARD = "rdma link add rxe7 type rxe netdev lab7";

  private final Pump pump = new Pump(200_000);

  FabricFaultsLabTest() {
    super(Fabric.disni());
  }

  @Test
  void aStreamOutlivesItsDeviceAndItsQueuePairsAndReturnsEachTime() {
    Guest.run(
        "ip link add lab7 type dummy && ip addr add 198.19.7.1/24 dev lab7 && ip link set lab7 mtu 4200 up && "
            + ADD_CARD);
    fabric.closeLater(() -> Guest.run("rdma link delete rxe7; ip link delete lab7"));
    echoes = true;
    RdmaSettings oneCard = settings.withCards("rxe7");
    Channel channel = open(serve(oneCard), oneCard, pump);
    awaitReturn(channel);

    survive("rdma link delete rxe7");
    assertThat(TransportKind.of(channel)).isEqualTo(TransportKind.TCP);
    Guest.run(ADD_CARD);
    awaitReturn(channel);

    // On Soft-RoCE, this fails the queue pairs at both ends.
    survive("ip link set lab7 address 02:00:00:00:07:07");
    awaitReturn(channel);
    assertThat(server.errors).isEmpty();
  }

  private void awaitReturn(Channel channel) {
    awaitPath(channel, kind);
    for (int i = 0; i < 4; i++) {
      pump.assertThatItFlows();
    }
  }

  private void survive(String fault) {
    long before = Move.FAILED.count();
    pump.takeLongestPause();

    Guest.run(fault);

    await().atMost(PATIENCE).until(() -> Move.FAILED.count() >= before + 2);
    pump.assertThatItFlows();
    System.out.printf("Paused for %d ms by: %s%n", pump.takeLongestPause().toMillis(), fault);
  }
}
