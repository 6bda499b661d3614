package io.reactorrdma.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/** What these commands need of the library, a user's program needs too, so it must be public. */
class PublicApiOnlyTest {
  /**
   * The client is left out: it drives the RESP codec itself, to allow MULTI, SELECT and MONITOR.
   */
  @Test
  void perfServeAndDoctorUseNoInternalPackage() {
    noClasses()
        .that()
        .resideInAnyPackage("io.reactorrdma.cli.*..")
        .and()
        .resideOutsideOfPackage("io.reactorrdma.cli.client..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.reactorrdma..internal..")
        .check(
            new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("io.reactorrdma.cli"));
  }
}
