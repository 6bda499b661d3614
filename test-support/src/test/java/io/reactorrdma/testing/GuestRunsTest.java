package io.reactorrdma.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks that {@code test-jvm.sh} hides no failure of a guest. A script stands in for the lab. */
class GuestRunsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(ints = {1, 125})
  void aGuestThatFailsOrStopsIsFinal(int status) throws IOException {
    program("valkey-rdma", "echo none");
    program("rdma-lab", "echo run >>runs; echo the console >&2; exit " + status);

    try (Child script = start("in_guest 10 true")) {
      assertThat(script.awaitExit()).isEqualTo(status);
      assertThat(script.output()).contains("the console");
    }
    assertThat(Files.readAllLines(folder.resolve("runs"))).hasSize(1);
  }

  @Test
  void aStageThatFailsIsNamedAfterTheOthersHaveRun() throws IOException {
    program("bad", "exit 3");
    program("good", "echo ran with $1");

    try (Child script = start("in_turn bin/bad 'bin/good this'")) {
      assertThat(script.awaitExit()).isEqualTo(1);
      assertThat(script.output().strip()).contains("ran with this").endsWith("bin/bad failed");
    }
  }

  @Test
  void theOutputOfRunsSideBySideEndsWithTheFailure() throws IOException {
    program("bad", "echo the cause; exit 3");
    program("good", "echo all is well");

    for (String order : new String[] {"bin/bad bin/good", "bin/good bin/bad"}) {
      try (Child script = start("side_by_side " + order)) {
        assertThat(script.awaitExit()).isEqualTo(3);
        assertThat(script.output().strip()).contains("all is well").endsWith("the cause");
      }
    }
  }

  private void program(String name, String body) throws IOException {
    Path file = Files.createDirectories(folder.resolve("bin")).resolve(name);
    Files.writeString(file, "#!/bin/sh\n" + body + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  private Child start(String command) {
    String functions = Machine.projectRoot().resolve("test-support/test-jvm.sh").toString();
    return Child.start(
        new ProcessBuilder("bash", "-euo", "pipefail", "-c", "source \"$0\"; " + command, functions)
            .directory(folder.toFile()));
  }
}
