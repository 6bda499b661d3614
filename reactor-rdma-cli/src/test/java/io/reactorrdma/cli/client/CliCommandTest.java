package io.reactorrdma.cli.client;

import static io.reactorrdma.cli.client.Shell.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.cli.RawClient;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CliCommandTest {
  @AutoClose private final ServerProcess server = ServerProcess.serve("--requirepass", "sesame");

  @AutoClose
  private final ServerProcess valkey =
      ServerProcess.valkey(Machine.freePort(), "--enable-debug-command", "local");

  @ParameterizedTest
  @ValueSource(strings = {"--raw", "--no-raw", "--json"})
  void everyKindOfReplyLooksAsInValkeyCli(String style) throws IOException {
    String script =
        """
        SET k "a\\x00\\n\\"é"
        MGET k absent k k k k k k k k k
        STRLEN k
        NOPE
        KEYS absent
        HGETALL absent
        EVAL "return {1,{2,{}},{map={a={1,2}}},{map={b={3}}}}" 0
        DEBUG PROTOCOL double
        DEBUG PROTOCOL true
        DEBUG PROTOCOL map
        DEBUG PROTOCOL set
        DEBUG PROTOCOL verbatim
        INFO cluster
        """;
    for (String[] options : new String[][] {{style}, {style, "-3"}}) {
      ProcessBuilder theirs =
          new ProcessBuilder(Machine.valkey("valkey-cli"), "-p", "" + valkey.port());
      theirs.command().addAll(List.of(options));
      List<String> ours = new ArrayList<>(List.of("--tcp", "-p", "" + valkey.port()));
      ours.addAll(List.of(options));
      assertThat(run(ours, script, 1).lines())
          .containsExactlyElementsOf(run(theirs, script, 0).lines().toList());
    }
  }

  @Test
  void standardInputMayHaveABomCrlfAndBlankLinesAndABadLineCostsOnlyItself() {
    String script = "\357\273\277SET lines 1\r\n\r\n  \r\nINCR \"lines\r\nINCR lines";
    assertThat(run(options(), script, 1).lines())
        .containsExactly(
            "OK", "reactor-rdma: line 4 was skipped, as a quote in it is not closed", "2");
  }

  @Test
  void theLastArgumentMayComeFromStandardInputAndOthersMayLookLikeOptions() throws IOException {
    assertThat(run(options("-n", "2", "-x", "MSET", "-p", "@pom.xml", "--x"), "\0\377\r\n", 0))
        .isEqualTo("OK\n");
    assertThat(RawClient.exchange(server, "AUTH sesame\nSELECT 2\nMGET -p --x\nQUIT\n"))
        .contains("$8\r\n@pom.xml\r\n$4\r\n\0\377\r\n\r\n");
  }

  @Test
  void argumentsKeepTheirBytesEvenInTheCLocale() throws IOException {
    ProcessBuilder cli = cli("--no-raw", "ECHO");
    cli.command()
        .addAll(0, List.of("sh", "-c", "exec \"$@\" \"$(printf '\\303\\251\\377')\"", "sh"));
    cli.environment().put("LC_ALL", "C");
    assertThat(run(cli, "", 0)).isEqualTo("\"\\xc3\\xa9\\xff\"\n");
  }

  @Test
  void onATerminalThereIsAPromptAndRepliesShowTheirTypes() throws IOException {
    String prompt = "127.0.0.1:" + server.port();
    assertThat(run(Shell.onTerminal(cli()), "SELECT 1\nINCR typed\nexit\n", 0))
        .containsSubsequence(prompt + "> ", "OK", prompt + "[1]> ", "(integer) 1");
  }

  @Test
  void thePromptEditsAndRemembersAllButSecrets(@TempDir Path folder) throws IOException {
    Path history = folder.resolve("history");
    ProcessBuilder terminal = Shell.onTerminal(cli());
    terminal.environment().put(CommandHistory.VARIABLE, history.toString());
    // Ctrl-A goes to the start of the line, and Ctrl-P to the line before.
    assertThat(run(terminal, "NCRBY edited! 7\1I\nAUTH sesame\nexit\n", 0)).contains("(integer) 7");
    assertThat(run(terminal, "\20\20\nexit\n", 0)).contains("(integer) 14");
    assertThat(history).content().contains("INCRBY edited! 7").doesNotContain("sesame");
  }

  @Test
  void aSubscriptionPrintsMessagesAsTheyCome() throws IOException {
    try (Child subscriber = Child.start(cli("-3", "--no-raw", "SUBSCRIBE", "news"))) {
      subscriber.awaitLine("(integer) 1");
      RawClient.exchange(server, "AUTH sesame\nPUBLISH news \"\\x1b[2J\"\nQUIT\n");
      assertThat(subscriber.awaitLine("[2J")).isEqualTo("3) \"\\x1b[2J\"");
    }
  }

  @Test
  void aWrongPasswordIsOneLine() {
    assertThat(run(List.of("-p", "" + server.port(), "-a", "no", "PING"), "", 1).lines())
        .singleElement()
        .asString()
        .contains("WRONGPASS");
  }

  @Test
  void itNeverFallsBackToTcpButSaysHowTo() throws IOException {
    assertThat(
            run(ServerProcess.launcher(List.of(), "cli", "-p", "" + valkey.port(), "PING"), "", 1)
                .lines())
        .singleElement()
        .asString()
        .contains("over RDMA", "--tcp");
  }

  private List<String> options(String... arguments) {
    return Stream.concat(Stream.of("-p", "" + server.port(), "-a", "sesame"), Stream.of(arguments))
        .toList();
  }

  private ProcessBuilder cli(String... arguments) {
    return ServerProcess.launcher(List.of(), "cli", options(arguments).toArray(String[]::new));
  }
}
