package io.reactorrdma.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PagesTest {
  @TempDir Path proc;

  @Test
  void theSizesAreThoseThatTheKernelGives() throws IOException {
    Files.writeString(
        Files.createDirectory(proc.resolve("self")).resolve("smaps"),
        "aaaa-bbbb r-xp 0 0 0 /bin/java\nSize: 128 kB\nKernelPageSize:       64 kB\nMMUPageSize:          64 kB\n");
    Files.writeString(
        proc.resolve("meminfo"), "HugePages_Total:       0\nHugepagesize:     524288 kB\n");
    Pages pages = Pages.read(proc);

    assertThat(pages.pinned(RegionSpec.of(1))).isEqualTo(65536);
    assertThat(pages.pinned(RegionSpec.of(65537))).isEqualTo(131072);
    assertThat(pages.pinned(RegionSpec.of(1).onHugePages())).isEqualTo(512 << 20);
    assertThat(pages.pinned(RegionSpec.of(1).onDemand())).isZero();
  }

  @Test
  void aHostWithoutProcHasTheUsualSizes() {
    assertThat(Pages.read(proc)).isEqualTo(new Pages(4096, 2 << 20));
  }

  @Test
  void thisHostsPageIsTheCLibrarys() {
    try (Child getconf = Child.start("getconf", "PAGESIZE")) {
      assertThat(Pages.HOST.size()).isEqualTo(Integer.parseInt(getconf.awaitSuccess().strip()));
    }
  }
}
