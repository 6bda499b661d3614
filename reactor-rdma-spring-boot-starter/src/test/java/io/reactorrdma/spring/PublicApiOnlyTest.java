package io.reactorrdma.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the starter needs of the library, a user's program needs too, so it must be public. */
class PublicApiOnlyTest {
  private static final Pattern INTERNAL =
      Pattern.compile("io\\.reactorrdma\\.(?!spring\\.)[\\w.]*\\binternal\\b");

  /** This reads the sources, since a constant leaves no trace of its class in the bytecode. */
  @Test
  void theStarterUsesNoInternalPackageOfAnotherModule() throws IOException {
    List<Path> sources;
    try (Stream<Path> tree =
        Files.walk(Machine.projectRoot().resolve("reactor-rdma-spring-boot-starter/src/main"))) {
      sources = tree.filter(Files::isRegularFile).toList();
    }
    assertThat(sources).isNotEmpty();
    for (Path source : sources) {
      assertThat(Files.readAllLines(source))
          .filteredOn(INTERNAL.asPredicate())
          .as("Uses of internal packages in %s", source)
          .isEmpty();
    }
  }
}
