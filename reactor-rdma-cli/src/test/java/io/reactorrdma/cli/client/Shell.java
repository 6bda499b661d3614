package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.io.OutputStream;
import java.util.stream.Collectors;

/** Runs a command as a user's shell would. */
final class Shell {
  private Shell() {}

  /** Returns the same command on a terminal of its own, with no history file. */
  static ProcessBuilder onTerminal(ProcessBuilder command) {
    String line =
        command.command().stream().map(word -> "'" + word + "'").collect(Collectors.joining(" "));
    ProcessBuilder terminal =
        new ProcessBuilder(
            "script",
            "--quiet",
            "--return",
            "--command",
            "stty cols 200 rows 50; " + line,
            "/dev/null");
    terminal.environment().put("TERM", "xterm");
    terminal.environment().put(CommandHistory.VARIABLE, "");
    return terminal;
  }

  /** Gives the command its input, checks its exit status, and returns its output. */
  static String run(ProcessBuilder command, String input, int status) throws IOException {
    try (Child child = Child.start(command)) {
      try (OutputStream in = child.process().getOutputStream()) {
        in.write(input.getBytes(ISO_8859_1));
      }
      assertThat(child.awaitExit()).as(child.output()).isEqualTo(status);
      return child.output();
    }
  }
}
