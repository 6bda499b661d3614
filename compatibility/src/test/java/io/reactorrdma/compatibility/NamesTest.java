package io.reactorrdma.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Today's build has every flag, property, meter and JSON field in a release's checked-in lists. It
 * may have more.
 */
class NamesTest {
  private static final String RELEASES = "io.reactorrdma.compatibility.Release#all";

  @TempDir Path shm;

  @ParameterizedTest
  @MethodSource(RELEASES)
  void noReleasedNameIsMissing(Release release) throws IOException {
    assertNoneMissing(release, Survey.onHost(Build.today(), release, shm));
  }

  @Lab
  @ParameterizedTest
  @MethodSource(RELEASES)
  void noReleasedNameIsMissingWithADevice(Release release) throws IOException {
    assertThat(Machine.labAddress()).isNotBlank();
    assertNoneMissing(release, Survey.inLab(Build.today()));
  }

  /** Run this after adding a release's folder: it writes the lists to check in. */
  @Tag("full")
  @ParameterizedTest
  @MethodSource(RELEASES)
  void theListsAreThoseOfTheReleasedBuild(Release release) throws IOException {
    assertRecorded(release, Survey.onHost(release.build(), release, shm));
  }

  @Lab
  @Tag("full")
  @ParameterizedTest
  @MethodSource(RELEASES)
  void theListsAreThoseOfTheReleasedBuildWithADevice(Release release) throws IOException {
    assertThat(Machine.labAddress()).isNotBlank();
    assertRecorded(release, Survey.inLab(release.build()));
  }

  private static void assertNoneMissing(Release release, Map<String, SortedSet<String>> today)
      throws IOException {
    List<String> missing = new ArrayList<>();
    for (String list : today.keySet()) {
      List<String> released = Files.readAllLines(release.listFile(list));
      assertThat(released).as(list).isNotEmpty();
      released.stream()
          .filter(entry -> !today.get(list).contains(entry))
          .forEach(entry -> missing.add(list + ": " + entry));
    }
    assertThat(missing).as("What %s promised, and today's build lacks", release).isEmpty();
  }

  private static void assertRecorded(Release release, Map<String, SortedSet<String>> found)
      throws IOException {
    Path recorded = Release.MODULE.resolve("target/releases").resolve(release.commit());
    Files.createDirectories(recorded);
    for (String list : found.keySet()) {
      Files.write(recorded.resolve(list + ".txt"), found.get(list));
    }
    for (String list : found.keySet()) {
      Path file = recorded.resolve(list + ".txt");
      assertThat(release.listFile(list))
          .as("The released build's own list is in %s", file)
          .hasSameTextualContentAs(file);
    }
  }
}
