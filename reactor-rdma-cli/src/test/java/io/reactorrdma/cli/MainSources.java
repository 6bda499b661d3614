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

/** The product's source files, since some modules are not on this one's class path. */
final class MainSources {
  private MainSources() {}

  static List<Path> all() throws IOException {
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
    return sources;
  }
}
