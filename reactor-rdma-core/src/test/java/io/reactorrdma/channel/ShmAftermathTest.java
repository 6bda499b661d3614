package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ShmAftermathTest extends AftermathContract {
  ShmAftermathTest() {
    super(Fabric.shm());
  }

  private static long descriptors() throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      return open.count();
    }
  }

  @Test
  void aThousandRefusedConnectsLeaveNoGrowth() throws Exception {
    InetSocketAddress full = listen(QUIET.withMaxConnections(1).withWindowMemory(2));
    connect(full, QUIET);
    InetSocketAddress nobody = fabric.address(Machine.freePort());
    Map<ResourceTracker.Kind, Integer> handles = fabric.provider.tracker().snapshot();
    long descriptors = descriptors();

    for (int i = 0; i < 1000; i++) {
      assertThat(
              dial(i % 2 == 0 ? full : nobody, QUIET.withWindowMemory(2), new Side())
                  .await()
                  .cause())
          .isInstanceOf(ConnectException.class);
    }

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              assertThat(fabric.provider.tracker().snapshot()).isEqualTo(handles);
              assertThat(descriptors()).isLessThan(descriptors + 10);
            });
  }
}
