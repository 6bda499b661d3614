package io.reactorrdma.cli.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.cli.client.Shell;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.testing.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.netty.DisposableServer;

/** The last release's {@code cli} and {@code serve} talk to today's, as in a rolling upgrade. */
@Lab
class ReleaseLabTest {
  private final String value =
      new Random(1).longs(100_000).mapToObj(Long::toHexString).collect(Collectors.joining());
  private final String host = Machine.labAddress();

  // Today's end runs in this JVM, since another is slow to start in the lab.

  @Test
  void itsServeEchoesAValueOfManyWindowsToTodaysCli() {
    try (ServerProcess server =
        ServerProcess.serve(released("serve", "--bind", host, "--no-auth"))) {
      assertIsTheValue(
          Shell.run(List.of("-h", host, "-p", "" + server.port(), "-x", "ECHO"), value, 0));
    }
  }

  @Test
  void itsCliHasAValueOfManyWindowsEchoedByTodaysServer(@TempDir Path folder) throws IOException {
    Path input = Files.writeString(folder.resolve("value"), value);
    DisposableServer server =
        RdmaServer.create()
            .host(host)
            .mode(TransportMode.AUTO)
            .handle(RespHandler.builder().build())
            .bindNow(Duration.ofMinutes(2));
    ProcessBuilder echo = released("cli", "-h", host, "-p", "" + server.port(), "-x", "ECHO");
    try (Child client = Child.start(echo.redirectInput(input.toFile()))) {
      assertIsTheValue(client.awaitSuccess());
    } finally {
      server.disposeNow(Duration.ofMinutes(1));
    }
  }

  private void assertIsTheValue(String output) {
    assertThat(output.strip().equals(value)).as("the same value").isTrue();
  }

  private static ProcessBuilder released(String subcommand, String... options) {
    return ServerProcess.launcher(
        List.of("-cp", Release.commandJar().toString()), subcommand, options);
  }
}
