package io.reactorrdma.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class LayersTest {
  private static final List<String> TOP_DOWN =
      List.of(
          "cli", "server", "client", "metrics", "doctor", "resp", "channel", "endpoint", "verbs");

  private static JavaClasses product;

  @BeforeAll
  static void importClasses() {
    product =
        new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.reactorrdma");
  }

  private static String[] packages(List<String> layers) {
    return layers.stream().map(layer -> "io.reactorrdma." + layer + "..").toArray(String[]::new);
  }

  private static void forbid(List<String> users, String... used) {
    noClasses()
        .that()
        .resideInAnyPackage(packages(users))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(used)
        .check(product);
  }

  @Test
  void eachLayerUsesOnlyThoseBelowIt() {
    for (int layer = 1; layer < TOP_DOWN.size(); layer++) {
      forbid(List.of(TOP_DOWN.get(layer)), packages(TOP_DOWN.subList(0, layer)));
    }
  }

  @Test
  void respKnowsNothingOfRdma() {
    forbid(List.of("resp"), packages(List.of("channel", "endpoint", "verbs")));
  }

  @Test
  void onlyTheProvidersKnowHowTheyWork() {
    forbid(
        TOP_DOWN.subList(0, TOP_DOWN.size() - 1),
        "com.ibm.disni..",
        "..verbs.disni..",
        "..verbs.shm..");
    forbid(List.of("verbs.shm"), "com.ibm.disni..", "..verbs.disni..");
  }
}
