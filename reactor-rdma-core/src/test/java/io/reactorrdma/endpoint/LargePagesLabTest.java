package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.REMOTE_READ;
import static io.reactorrdma.verbs.Access.REMOTE_WRITE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Memory whose pages have 2 MiB: files of hugetlbfs, and a DAX device. */
@ChangesGuest
class LargePagesLabTest extends MemoryFixture {
  private static final int MIB = 1 << 20;

  LargePagesLabTest() {
    super(Fabric.disni());
  }

  @BeforeAll
  static void makeThem() {
    Guest.run(
        """
        set -e
        echo $(($(cat /proc/sys/vm/nr_hugepages) + 4)) > /proc/sys/vm/nr_hugepages
        mkdir /tmp/large && mount -t hugetlbfs none /tmp/large
        truncate -s 2M /tmp/large/whole /tmp/large/sliced
        fallocate -l 1M /tmp/large/half
        cd /sys/bus/nd/devices/dax0.0
        cat /proc/sys/kernel/random/uuid > uuid
        echo ram > mode && echo 2097152 > align && echo namespace0.0 > namespace
        echo dax0.0 > /sys/bus/nd/drivers/dax_pmem/bind
        until [ -e /dev/dax0.0 ]; do sleep 0.1; done
        """);
  }

  private static List<String> mappingsOf(String file) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.endsWith(file))
        .toList();
  }

  @Test
  void aFileOfHugetlbfsIsRegisteredWhereverTheNextFreeAddressLies() throws IOException {
    connect();
    for (String file : List.of("/tmp/large/whole", "/tmp/large/half")) {
      List<MemoryRegion> regions = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        regions.add(server.register(Path.of(file), REMOTE_READ, REMOTE_WRITE).block(PATIENCE));
      }

      write(randomBytes(1000), regions.get(0).descriptor(), MIB - 1000);

      assertThat(regions.get(2).get(MIB - 1000, 1000)).isEqualTo(randomBytes(1000));
      regions.forEach(MemoryRegion::close);
      awaitThat(() -> mappingsOf(file).isEmpty());
    }
  }

  @Test
  void aPartOfAHugePageIsRegistered() throws IOException {
    connect();
    ByteBuffer page;
    try (FileChannel file = FileChannel.open(Path.of("/tmp/large/sliced"), READ, WRITE)) {
      page = file.map(FileChannel.MapMode.READ_WRITE, 0, 2 * MIB);
    }
    ByteBuffer part = page.slice(4096, MIB).put(0, randomBytes(1000));

    MemoryRegion region = server.register(part, REMOTE_READ).block(PATIENCE);

    assertThat(read(client, region.descriptor(), 0, 1000)).isEqualTo(randomBytes(1000));
  }

  @Test
  void aDaxDeviceKeepsWhatAPeerWroteToARegionOfAnyLength() {
    connect();
    RegionSpec spec =
        RegionSpec.of(5000, REMOTE_READ, REMOTE_WRITE).persistentIn(Path.of("/dev/dax0.0"));
    try (MemoryRegion region = server.register(spec).block(PATIENCE)) {
      write(randomBytes(5000), region.descriptor(), 0);
      client.execute(WorkRequest.flushToPersistence(region.descriptor())).block(PATIENCE);
    }
    awaitThat(() -> mappingsOf("/dev/dax0.0").isEmpty());

    assertThat(server.register(spec).block(PATIENCE).get(0, 5000)).isEqualTo(randomBytes(5000));
  }
}
