package io.reactorrdma.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads the source, since some modules are not on this one's class path. */
class SupportedApiTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"io.netty.util.internal", "StackWalker", "getStackTrace", "getCallerClass"})
  void noMainCodeUses(String name) throws IOException {
    List<Path> sources = new ArrayList<>();
    try (DirectoryStream<Path> modules =
        Files.newDirectoryStream(Machine.projectRoot(), "reactor-rdma-*")) {
      for (Path module : modules) {
        Path main = module.resolve("src/main/java");
        if (Files.isDirectory(main)) {
          try (Stream<Path> files = Files.walk(main)) {
            files.filter(Files::isRegularFile).forEach(sources::add);
          }
        }
      }
    }

    assertThat(sources).anyMatch(source -> source.endsWith("RdmaGrpc.java"));
    for (Path source : sources) {
      assertThat(Files.readString(source).contains(name)).as("%s in %s", name, source).isFalse();
    }
  }
}
