package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.endpoint.internal.SendPool;
import io.reactorrdma.fixtures.Fabric;
import java.net.InetSocketAddress;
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
}
