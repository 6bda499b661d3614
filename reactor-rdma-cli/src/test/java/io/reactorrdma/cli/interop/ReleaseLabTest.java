package io.reactorrdma.cli.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.testing.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The last release's {@code cli} and {@code serve} talk to today's, as in a rolling upgrade. */
@Lab
class ReleaseLabTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aValueOfManyWindowsComesBackWhole(boolean releaseServes, @TempDir Path folder)
      throws IOException {
    String value =
        new Random(1).longs(100_000).mapToObj(Long::toHexString).collect(Collectors.joining());
    Path input = Files.writeString(folder.resolve("value"), value);
    String host = Machine.labAddress();

    try (ServerProcess server =
        ServerProcess.serve(command(releaseServes, "serve", "--bind", host, "--no-auth"))) {
      ProcessBuilder echo =
          command(!releaseServes, "cli", "-h", host, "-p", "" + server.port(), "-x", "ECHO");
      try (Child client = Child.start(echo.redirectInput(input.toFile()))) {
        assertThat(client.awaitSuccess().strip().equals(value)).as("the same value").isTrue();
      }
    }
  }

  private static ProcessBuilder command(boolean released, String subcommand, String... options) {
    return ServerProcess.launcher(
        released ? List.of("-cp", Release.commandJar().toString()) : List.of(),
        subcommand,
        options);
  }
}
