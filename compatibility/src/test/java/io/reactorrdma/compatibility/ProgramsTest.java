package io.reactorrdma.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Class files that were compiled against a release do the same on today's jars as on its own. */
class ProgramsTest {
  @TempDir Path releasedShm;
  @TempDir Path todaysShm;

  @ParameterizedTest
  @MethodSource("io.reactorrdma.compatibility.Release#all")
  void aSpringBootApplicationRunsUnchanged(Release release) {
    String main = "io.reactorrdma.compatibility.boot.ShopApplication";
    for (String output : runOnBoth(release, release.programs(), main)) {
      assertThat(output.lines())
          .contains(
              "> price=5",
              "> refusal=ERR not for sale",
              "> order=tea and milk for 7",
              "> three=[1, 2, 3]",
              "> four=refused",
              "> name=shop",
              "> note=from Spring Data",
              "> port=7000",
              "> window=524288",
              "> beans=[rdmaClient]",
              "> connector=true",
              "> customized=true",
              "> timed=2",
              "> health=UP",
              "> health.client.transport=SHARED_MEMORY",
              "> health.server.address=127.0.0.1:7000",
              "> health.server.transport=SHARED_MEMORY");
    }
  }

  @ParameterizedTest
  @MethodSource("io.reactorrdma.compatibility.Release#all")
  void theReleasedExamplesRunUnchanged(Release release) throws IOException {
    List<String> examples;
    try (JarFile jar = new JarFile(release.examples().toFile())) {
      examples =
          jar.stream()
              .map(JarEntry::getName)
              .filter(name -> name.matches(".*/Example\\d+\\w+\\.class"))
              .map(name -> name.replace(".class", "").replace('/', '.'))
              .toList();
    }
    assertThat(examples).isNotEmpty();

    for (String example : examples) {
      List<String> outputs =
          runOnBoth(release, release.examples(), example).stream()
              // How far a producer runs ahead of its reader depends on timing.
              .map(output -> output.replaceAll("nobody read: \\d{1,3} ", "nobody read: a few "))
              .toList();
      assertThat(outputs.get(1)).as(example).isNotBlank().isEqualTo(outputs.get(0));
    }
  }

  /** Returns what a program printed on the release's jars, and then on today's. */
  private List<String> runOnBoth(Release release, Path classes, String main) {
    try (Child released = start(release.build(), releasedShm, classes, main);
        Child today = start(Build.today(), todaysShm, classes, main)) {
      return List.of(released.awaitSuccess(), today.awaitSuccess());
    }
  }

  private static Child start(Build build, Path shm, Path classes, String main) {
    return Child.start(build.onLibraries(List.of(Build.shmIn(shm)), classes, main));
  }
}
