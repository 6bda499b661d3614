package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.connection.internal.budget.SendPool;
import io.reactorrdma.fixtures.Fabric;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShmManyConnectionsTest extends ManyConnectionsContract {
  ShmManyConnectionsTest() {
    super(Fabric.shm());
  }

  @Test
  void sendersThatFindTheSharedQueueEmptyAreWokenByItsRefill() {
    InetSocketAddress address = listen(QUIET.withSharedPool(SendPool.SEGMENT));
    connect(address, QUIET.withQueueDepth(8192));
    assertThatBytesFlowBothWays();
    server.echo = false;

    // Both ends are on one loop, so nothing is polled until all of these are written.
    Fabric.on(
        loops.next(),
        () -> IntStream.range(0, 5000).mapToObj(i -> client.send(new byte[] {(byte) i})).toList());

    assertThat(server.awaitBytes(5000)).hasSize(5000).endsWith((byte) 4999);
  }

  /**
   * More than are always scanned, so that the quiet ones are dropped and need wake-ups of their
   * own.
   */
  @Test
  void connectionsThatHaveGoneIdleAmongBusyOnesAreStillHeard() throws InterruptedException {
    InetSocketAddress address = listen(QUIET);
    List<Side> clients = new ArrayList<>();
    for (int i = 0; i < 24; i++) {
      connect(address, QUIET);
      server.echo = true;
      clients.add(client);
    }

    for (int round = 1; round <= 3; round++) {
      clients.forEach(each -> each.send(new byte[] {7}));
      for (Side each : clients) {
        assertThat(each.awaitBytes(round)).hasSize(round);
      }
      for (int i = 0; i < 3; i++) {
        Thread.sleep(120);
        connect(address, QUIET);
        assertThatBytesFlowBothWays();
      }
    }
  }
}
