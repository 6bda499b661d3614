package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.verbs.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmUserMemoryTest extends UserMemoryContract {
  ShmUserMemoryTest() {
    super(Fabric.shm());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 140}) // The second makes more ends than one sweep looks at.
  void anIdlePeerUnmapsARegionThatItsOwnerHasClosed(int others) throws IOException {
    for (int i = 0; i < others; i++) {
      connect();
    }
    MemoryRegion region = server.register(4096, Access.REMOTE_READ).block(PATIENCE);
    String file = "/region-" + Integer.toHexString(region.descriptor().key());
    Path maps = Path.of("/proc/self/maps");
    read(client, region.descriptor(), 0, 8);
    assertThat(Files.readAllLines(maps)).filteredOn(line -> line.endsWith(file)).hasSize(2);

    region.close();

    awaitThat(() -> !Files.readString(maps).contains(file));
  }
}
