package io.reactorrdma.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks that {@code bin/valkey-rdma} holds to its pinned source. Every source is a local file. */
class ValkeyPinTest {
  @TempDir Path folder;

  @Test
  void aSourceWithAnotherChecksumIsRefusedAfterAMissingOneIsPassedOver() throws IOException {
    Path other = Files.writeString(folder.resolve("other.tar.gz"), "not Valkey");
    try (Child script = start(folder.resolve("missing.tar.gz") + " " + other)) {
      assertThat(script.awaitExit()).isEqualTo(1);
      assertThat(script.output()).contains(other + " is not the source of Valkey");
    }
  }

  @Test
  void aCachedBuildOfAnotherVersionIsNotUsed() throws IOException {
    Path tree = folder.resolve("cache/valkey-8.0.0");
    Files.createDirectories(tree.resolve("src"));
    Files.writeString(tree.resolve("src/version.h"), "#define VALKEY_VERSION \"8.0.0\"\n");
    Files.createFile(tree.resolve("built"));
    try (Child script = start(folder.resolve("missing.tar.gz").toString())) {
      assertThat(script.awaitExit()).isEqualTo(1);
      assertThat(script.output()).contains("cannot download Valkey", "VALKEY_SOURCES");
    }
  }

  private Child start(String sources) {
    ProcessBuilder script =
        new ProcessBuilder(Machine.projectRoot().resolve("bin/valkey-rdma").toString());
    script
        .environment()
        .putAll(
            Map.of(
                "RDMA_LAB_CACHE",
                folder.resolve("cache").toString(),
                "VALKEY_SOURCES",
                sources,
                "VALKEY_PINNED_ONLY",
                "true"));
    return Child.start(script);
  }
}
