package io.reactorrdma.compatibility;

import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A released commit. Each folder of {@code compatibility/releases} names one. */
record Release(String commit) {
  static final Path MODULE = Machine.projectRoot().resolve("compatibility");

  private static final Map<String, Path> prepared = new ConcurrentHashMap<>();

  static List<Release> all() {
    return list(MODULE.resolve("releases")).stream()
        .filter(Files::isDirectory)
        .map(folder -> new Release(folder.getFileName().toString()))
        .toList();
  }

  /** Returns the released jars, which the first call on a machine builds from git history. */
  Build build() {
    Path folder = jars();
    Stream<Path> modules = Build.MODULES.stream().map(module -> folder.resolve(module + ".jar"));
    List<Path> libraries =
        Stream.concat(modules, list(folder.resolve("dependencies")).stream()).toList();
    return new Build(commit, folder.resolve("reactor-rdma.jar"), libraries);
  }

  /** Returns the jar of the examples, as they were released. */
  Path examples() {
    return jars().resolve("examples.jar");
  }

  /** Returns the classes of this module's programs, compiled against the release. */
  Path programs() {
    jars();
    return MODULE.resolve("target/programs").resolve(commit);
  }

  /** Returns the checked-in file of the names of one kind that the release has. */
  Path listFile(String name) {
    return MODULE.resolve("releases").resolve(commit).resolve(name + ".txt");
  }

  private Path jars() {
    return prepared.computeIfAbsent(commit, Release::prepare);
  }

  private static Path prepare(String commit) {
    try (Child script =
        Child.start(Machine.projectRoot().resolve("bin/released").toString(), commit)) {
      List<String> lines = script.awaitSuccess(Duration.ofMinutes(9)).lines().toList();
      return Path.of(lines.get(lines.size() - 1));
    }
  }

  private static List<Path> list(Path folder) {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return commit;
  }
}
