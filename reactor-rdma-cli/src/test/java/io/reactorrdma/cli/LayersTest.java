package io.reactorrdma.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class LayersTest {
  private static final List<String> TOP_DOWN =
      List.of(
          "cli",
          "server",
          "client",
          "metrics",
          "doctor",
          "resp",
          "channel",
          "endpoint",
          "connection",
          "verbs");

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
    // What every layer shares may use the verbs' values and exceptions, but no provider.
    forbid(List.of("internal"), packages(TOP_DOWN.subList(0, TOP_DOWN.indexOf("verbs"))));
    forbid(List.of("internal"), "io.reactorrdma.verbs.*..");
  }

  @Test
  void theProvidersAndTheirInterfaceFormNoCycle() {
    noClasses()
        .that()
        .resideInAPackage("io.reactorrdma.verbs")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.reactorrdma.verbs.*..")
        .check(product);
    forbid(List.of("verbs.internal"), "..verbs.disni..", "..verbs.shm..");
  }

  @Test
  void theLibraryStartsNoThreadOfReactorsThatAShutdownWouldLeave() {
    Set<String> timed = Set.of("delay", "delayElement", "delayElements", "interval", "timeout");
    noClasses()
        .that()
        .resideOutsideOfPackage("io.reactorrdma.cli..")
        .should()
        .callMethodWhere(
            DescribedPredicate.describe(
                "it uses one of Reactor's shared schedulers",
                call -> {
                  String owner = call.getTargetOwner().getSimpleName();
                  List<String> parameters =
                      call.getTarget().getRawParameterTypes().stream()
                          .map(JavaClass::getSimpleName)
                          .toList();
                  return owner.equals("Schedulers")
                      ? Set.of("parallel", "single", "boundedElastic").contains(call.getName())
                      : Set.of("Mono", "Flux").contains(owner)
                          && timed.contains(call.getName())
                          && parameters.contains("Duration")
                          && !parameters.contains("Scheduler");
                }))
        .check(product);
  }

  @Test
  void theCachesCommandsUseItsStorageAndNeitherUsesTheCache() {
    String cache = "io.reactorrdma.server.cache";
    forbid(List.of("server.cache.internal"), cache);
    forbid(List.of("server.cache.internal.storage"), cache + ".internal.commands");
  }

  @Test
  void respKnowsNothingOfRdma() {
    forbid(List.of("resp"), packages(List.of("channel", "endpoint", "connection", "verbs")));
  }

  @Test
  void onlyTheProvidersKnowHowTheyWork() {
    forbid(
        TOP_DOWN.subList(0, TOP_DOWN.indexOf("verbs")),
        "com.ibm.disni..",
        "..verbs.disni..",
        "..verbs.shm..");
    forbid(List.of("verbs.shm"), "com.ibm.disni..", "..verbs.disni..");
  }
}
