package io.reactorrdma.examples;

import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The pages that users read: the README, and all of docs but its internals. */
final class Manual {
  static final Path CHECKOUT = Machine.projectRoot().normalize();

  private static final Pattern CODE = Pattern.compile("`([^`]+)`");
  private static final Pattern JAVA = Pattern.compile("(?ms)^```java\n(.*?)^```$");

  private Manual() {}

  /** A table's row, without its bars. */
  record Row(List<String> cells) {
    String cell(int column) {
      return cells.get(column);
    }

    /** Returns the words of a cell that are set as code. */
    List<String> names(int column) {
      return CODE.matcher(cell(column)).results().map(match -> match.group(1)).toList();
    }
  }

  static List<Path> pages() throws IOException {
    Path docs = CHECKOUT.resolve("docs");
    try (Stream<Path> files = Files.walk(docs)) {
      return Stream.concat(
              Stream.of(CHECKOUT.resolve("README.md")), files.filter(Files::isRegularFile).sorted())
          .filter(file -> !file.startsWith(docs.resolve("internals")))
          .toList();
    }
  }

  static List<String> snippets(Path page) throws IOException {
    return JAVA.matcher(Files.readString(page)).results().map(match -> match.group(1)).toList();
  }

  /** Returns the rows of every table in the manual whose first column has this heading. */
  static List<Row> rowsUnder(String heading) throws IOException {
    List<Row> rows = new ArrayList<>();
    for (Path page : pages()) {
      boolean inside = false;
      for (String line : Files.readAllLines(page)) {
        if (!line.startsWith("|")) {
          inside = false;
        } else if (line.startsWith("| " + heading + " |")) {
          inside = true;
        } else if (inside && !line.startsWith("|---")) {
          rows.add(new Row(Arrays.stream(line.split("\\|")).skip(1).map(String::strip).toList()));
        }
      }
    }
    if (rows.isEmpty()) {
      throw new AssertionError("The manual has no table that begins with " + heading);
    }
    return rows;
  }

  static List<String> namesUnder(String heading, int column) throws IOException {
    return rowsUnder(heading).stream().flatMap(row -> row.names(column).stream()).toList();
  }
}
