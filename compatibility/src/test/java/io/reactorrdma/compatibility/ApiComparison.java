package io.reactorrdma.compatibility;

import japicmp.cli.JApiCli.ClassPathMode;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.exception.JApiCmpException;
import japicmp.model.AccessModifier;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.output.OutputFilter;
import japicmp.output.incompatible.IncompatibleErrorOutput;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Compares a module's public and protected API in two builds, with japicmp. */
final class ApiComparison {
  /** What docs/internals/architecture.md does not promise. A package includes those below it. */
  private static final List<String> NOT_PROMISED =
      List.of(
          "*.internal",
          "io.reactorrdma.cli",
          "io.reactorrdma.verbs.shm.ShmProvider",
          "io.reactorrdma.verbs.disni.DisniProvider");

  private ApiComparison() {}

  /** Returns japicmp's account of the binary and source breaks, if there are any. */
  static Optional<String> breaks(String module, Build older, Build newer) {
    Options options = Options.newDefault();
    options.setAccessModifier(AccessModifier.PROTECTED);
    options.addExcludeFromArgument(Optional.of(String.join(";", NOT_PROMISED)), false);
    options.setErrorOnBinaryIncompatibility(true);
    options.setErrorOnSourceIncompatibility(true);
    // A promised class may inherit from one that is not, and then breaks when that one changes.
    options.setErrorOnExclusionIncompatibility(true);
    options.setClassPathMode(ClassPathMode.TWO_SEPARATE_CLASSPATHS);

    JarArchiveComparatorOptions comparing = JarArchiveComparatorOptions.of(options);
    comparing.setOldClassPath(older.libraries().stream().map(Path::toString).toList());
    comparing.setNewClassPath(newer.libraries().stream().map(Path::toString).toList());
    JarArchiveComparator comparator = new JarArchiveComparator(comparing);
    List<JApiClass> classes = comparator.compare(archive(older, module), archive(newer, module));
    // This step drops the classes and members that are neither public nor protected.
    new OutputFilter(options).filter(classes);
    // A new class breaks nothing, but japicmp blames one for the methods of its interfaces.
    classes.removeIf(type -> type.getChangeStatus() == JApiChangeStatus.NEW);
    if (classes.isEmpty()) {
      throw new AssertionError("japicmp found no class to compare in " + module);
    }
    try {
      new IncompatibleErrorOutput(options, classes, comparator).generate();
      return Optional.empty();
    } catch (JApiCmpException e) {
      if (e.getReason() != JApiCmpException.Reason.IncompatibleChange) {
        throw e;
      }
      return Optional.of(e.getMessage());
    }
  }

  private static JApiCmpArchive archive(Build build, String module) {
    return new JApiCmpArchive(build.jarOf(module).toFile(), build.name());
  }
}
