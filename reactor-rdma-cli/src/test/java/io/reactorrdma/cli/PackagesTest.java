package io.reactorrdma.cli;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class PackagesTest {
  private static final int MOST_CLASSES = 22;

  private static final Map<String, List<String>> sourcesByPackage = new TreeMap<>();
  private static final Set<String> exportedToAll = new HashSet<>();

  @BeforeAll
  static void read() throws IOException {
    for (Path file : MainSources.all()) {
      String source = Files.readString(file);
      if (file.endsWith("module-info.java")) {
        exportedToAll.addAll(names("exports ([a-z.]+);", source));
      } else if (!file.endsWith("package-info.java")) {
        for (String name : names("(?m)^package ([a-z.]+);", source)) {
          sourcesByPackage.computeIfAbsent(name, unused -> new ArrayList<>()).add(source);
        }
      }
    }
  }

  private static Set<String> names(String pattern, String source) {
    return Pattern.compile(pattern)
        .matcher(source)
        .results()
        .map(name -> name.group(1))
        .collect(toSet());
  }

  @Test
  void noPackagesFormACycle() {
    Map<String, Set<String>> uses = new TreeMap<>();
    sourcesByPackage.forEach(
        (name, sources) -> {
          uses.put(name, names("(io\\.reactorrdma[a-z.]*)\\.[A-Z]", code(sources)));
          uses.get(name).remove(name);
        });
    assertThat(uses.get("io.reactorrdma.grpc")).contains("io.reactorrdma.channel");

    while (uses.values().removeIf(Set::isEmpty)) {
      uses.values().forEach(used -> used.retainAll(uses.keySet()));
    }

    assertThat(uses).as("the packages that lead to a cycle").isEmpty();
  }

  /** Leaves out Javadoc, which may point upwards, and strings, which name classes for others. */
  private static String code(List<String> sources) {
    return String.join("", sources).replaceAll("(?m)^ */?\\*.*|\"io\\.reactorrdma", "");
  }

  @Test
  void noPackageIsCrowded() {
    sourcesByPackage.forEach(
        (name, sources) -> assertThat(sources.size()).as(name).isLessThanOrEqualTo(MOST_CLASSES));
  }

  @Test
  void theModulesExportTheApiAndNothingElse() {
    assertThat(exportedToAll)
        .contains("io.reactorrdma.server")
        .containsExactlyInAnyOrderElementsOf(
            sourcesByPackage.keySet().stream()
                .filter(name -> !name.matches(".*\\.(internal|cli|verbs\\.shm)\\b.*"))
                .toList());
  }
}
