package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.cli.Invocation;
import io.reactorrdma.testing.Child;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Runs a command as a user's shell would. */
public final class Shell {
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

  /** As for a process, but runs {@code cli} with these arguments in this JVM, which is quicker. */
  public static String run(List<String> arguments, String input, int status) {
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    PrintStream err = new PrintStream(output, true, UTF_8);
    CommandLine main = Invocation.parser().setErr(new PrintWriter(err, true, UTF_8));
    CliCommand cli = main.getSubcommands().get("cli").getCommand();
    cli.streams =
        new Streams(
            new ByteArrayInputStream(input.getBytes(ISO_8859_1)), output, err, false, false);
    int actual =
        main.execute(Stream.concat(Stream.of("cli"), arguments.stream()).toArray(String[]::new));
    assertThat(actual).as(output.toString(UTF_8)).isEqualTo(status);
    return output.toString(UTF_8);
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
