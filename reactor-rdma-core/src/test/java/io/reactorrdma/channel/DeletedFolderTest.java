package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The shm folder is emptied under a running server, as systemd does at a logout. */
class DeletedFolderTest {
  @TempDir Path folder;

  private void run(String command) {
    try (Child shell = Child.start("bash", "-c", command, folder.toString())) {
      shell.awaitSuccess();
    }
  }

  @ParameterizedTest(name = "{0} with a shared pool of {1}")
  @CsvSource({"*, 0", "*, 65536", "*/*@*, 0", "*/process-*, 65536"})
  void theServerWarnsAndCanBeReachedAgainAndOpenConnectionsGoOn(String deleted, String sharedPool)
      throws IOException {
    try (Child server = EchoProgram.start(folder, "64m", "server", sharedPool)) {
      server.awaitLine("ready");
      try (Child old = EchoProgram.start(folder, "64m", "clients", "4")) {
        old.awaitLine("ready");
        // Stopped, the server cannot make files while rm is at work.
        long pid = server.process().pid();
        run("kill -STOP %d; rm -r \"$0\"/%s; kill -CONT %d".formatted(pid, deleted, pid));

        assertThat(server.awaitLine(deleted.contains("process") ? "made again" : "listens again"))
            .contains("WARN", "was deleted");
        try (Child fresh = EchoProgram.start(folder, "64m", "clients", "4")) {
          fresh.awaitLine("ready");
          assertThat(EchoProgram.ask(fresh)).isEqualTo("echoed 20000");
        }
        assertThat(EchoProgram.ask(old)).isEqualTo("echoed 20000");
      }
    }
  }

  @Test
  void aServerWhosePortWasTakenMeanwhileStopsAndLeavesTheOtherAlone() throws IOException {
    try (Child first = EchoProgram.start(folder, "64m", "server", "0")) {
      first.awaitLine("ready");
      run("kill -STOP %d; rm -r \"$0\"/*".formatted(first.process().pid()));
      try (Child second = EchoProgram.start(folder, "64m", "server", "0")) {
        second.awaitLine("ready");
        run("kill -CONT " + first.process().pid());

        first.awaitLine("another listener has taken the port");
        first.awaitLine("stopped listening");
        try (Child client = EchoProgram.start(folder, "64m", "clients", "1")) {
          client.awaitLine("ready");
          assertThat(EchoProgram.ask(second)).startsWith("1 open");
        }
        assertThat(second.output()).doesNotContain("WARN");
      }
    }
  }
}
