package io.reactorrdma.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The manual's table for a command has each of its options, and no others. */
class OptionTablesTest {
  private static final Pattern OPTION = Pattern.compile("(?<=`)--?[\\w-]+");

  @ParameterizedTest
  @ValueSource(strings = {"serve", "cli", "doctor", "perf server", "perf client"})
  void theTableHasTheCommandsOptions(String command) throws IOException {
    CommandLine line = Main.commandLine();
    for (String word : command.split(" ", -1)) {
      line = line.getSubcommands().get(word);
    }
    CommandSpec spec = line.getCommandSpec();
    List<String> shown = optionsInTheTableOf(command);

    for (String name : shown) {
      assertThat(spec.optionsMap().containsKey(name) || spec.negatedOptionsMap().containsKey(name))
          .as("%s has %s", command, name)
          .isTrue();
    }
    for (OptionSpec option : spec.options()) {
      if (!option.usageHelp()) {
        assertThat(shown).containsAnyElementsOf(Arrays.asList(option.names()));
      }
    }
  }

  private static List<String> optionsInTheTableOf(String command) throws IOException {
    return Files.readAllLines(Machine.projectRoot().resolve("docs/reference/cli.md")).stream()
        .dropWhile(line -> !line.startsWith("| Option of `" + command + "` |"))
        .takeWhile(line -> line.startsWith("|"))
        .flatMap(row -> OPTION.matcher(row.substring(0, row.indexOf('|', 1))).results())
        .map(MatchResult::group)
        .toList();
  }
}
