package io.reactorrdma.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The manual's table for a command has each of its options with its default, and no others. */
class OptionTablesTest {
  private static final Pattern OPTION = Pattern.compile("(?<=`)--?[\\w-]+");

  /** A number, size, time or address, or a word that is set as code. */
  private static final Pattern VALUE =
      Pattern.compile("\\b\\d+([.,]\\d+)*( s\\b|[KMG]iB)?|(?<=`)[a-z]+(?=`)");

  @ParameterizedTest
  @ValueSource(strings = {"serve", "cli", "doctor", "perf server", "perf client"})
  void theTableHasTheCommandsOptions(String command) throws IOException {
    CommandSpec spec = parse(command);
    List<String> shown = rowsOf(command).stream().flatMap(row -> find(OPTION, row[1])).toList();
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

  /** Giving an option the default that the table shows for it must change nothing. */
  @ParameterizedTest
  @ValueSource(strings = {"serve", "cli", "doctor", "perf server", "perf client"})
  void theTableHasTheirDefaults(String command) throws IOException {
    CommandSpec untouched = parse(command);
    for (String[] row : rowsOf(command)) {
      List<OptionSpec> options =
          find(OPTION, row[1])
              .map(untouched::findOption)
              .distinct()
              .filter(option -> hasDefault(command, option))
              .toList();
      // What follows a semicolon is an exception to the default.
      List<String> shown = find(VALUE, row[2].replaceAll(";.*", "")).toList();
      assertThat(shown).as("The defaults of%s", row[1]).hasSameSizeAs(options);
      for (int i = 0; i < options.size(); i++) {
        String name = options.get(i).longestName();
        Object given =
            parse(command, name, shown.get(i).replace(",", "")).findOption(name).getValue();
        assertThat(given).as(name).isEqualTo(options.get(i).getValue());
      }
    }
  }

  /** Flags have none, and the table says in words what no wait and no size mean. */
  private static boolean hasDefault(String command, @Nullable OptionSpec option) {
    Object value = option == null ? null : option.getValue();
    return value != null
        && !(value instanceof Boolean)
        && !value.equals(Duration.ZERO)
        && !(command.equals("serve") && value.equals(0L));
  }

  private static CommandSpec parse(String command, String... options) {
    String[] words =
        Stream.concat(Stream.of(command.split(" ", -1)), Stream.of(options)).toArray(String[]::new);
    List<CommandLine> chain = Main.commandLine().parseArgs(words).asCommandLineList();
    return chain.get(chain.size() - 1).getCommandSpec();
  }

  private static Stream<String> find(Pattern pattern, String cell) {
    return pattern.matcher(cell).results().map(MatchResult::group);
  }

  private static List<String[]> rowsOf(String command) throws IOException {
    return Files.readAllLines(Machine.projectRoot().resolve("docs/reference/cli.md")).stream()
        .dropWhile(line -> !line.startsWith("| Option of `" + command + "` | Default |"))
        .takeWhile(line -> line.startsWith("|"))
        .skip(2)
        .map(row -> row.split("\\|", -1))
        .toList();
  }
}
