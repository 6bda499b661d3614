package io.reactorrdma.compatibility;

import static java.util.stream.Collectors.joining;

import io.reactorrdma.testing.Machine;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The jars of a release, or today's, and the command lines that run programs on them.
 *
 * @param commandJar the jar of the {@code reactor-rdma} command, which holds all that it needs
 * @param libraries the jars of {@link #MODULES}, and of what they depend on
 */
record Build(String name, Path commandJar, List<Path> libraries) {
  /** The modules whose public classes are promised. */
  static final List<String> MODULES =
      List.of(
          "reactor-rdma-core",
          "reactor-rdma-client",
          "reactor-rdma-server",
          "reactor-rdma-spring-boot-starter");

  static Build today() {
    List<Path> libraries =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> entry.endsWith(".jar"))
            .map(Path::of)
            // These two would bring their logging settings along.
            .filter(jar -> !isOf("reactor-rdma-cli", jar))
            .filter(jar -> !isOf("reactor-rdma-test-support", jar))
            .toList();
    Path commandJar = Machine.projectRoot().resolve("reactor-rdma-cli/target/reactor-rdma.jar");
    return new Build("today", commandJar, libraries);
  }

  private static boolean isOf(String module, Path jar) {
    return jar.getFileName().toString().matches(module + "(-\\d.*)?\\.jar");
  }

  Path jarOf(String module) {
    return libraries.stream()
        .filter(jar -> isOf(module, jar))
        .findFirst()
        .orElseThrow(() -> new AssertionError(module + " has no jar. Run: mvn verify"));
  }

  /** Returns the {@code reactor-rdma} command, with arguments that are separated by spaces. */
  ProcessBuilder command(List<String> jvmOptions, String arguments) {
    return java(jvmOptions, List.of("-jar", commandJar.toString()), arguments.split(" ", -1));
  }

  /** Returns a program on the command's one jar, which starts sooner than many in the lab. */
  ProcessBuilder onCommandJar(
      List<String> jvmOptions, Path classes, String main, String... arguments) {
    return java(
        jvmOptions, List.of("-cp", classPath(classes, List.of(commandJar)), main), arguments);
  }

  ProcessBuilder onLibraries(List<String> jvmOptions, Path classes, String main) {
    return java(jvmOptions, List.of("-cp", classPath(classes, libraries), main));
  }

  /** Returns the option that gives a process shm files and ports apart from the machine's. */
  static String shmIn(Path folder) {
    return "-Dreactor.rdma.shm.dir=" + folder;
  }

  private static String classPath(Path first, List<Path> rest) {
    return Stream.concat(Stream.of(first), rest.stream())
        .map(Path::toString)
        .collect(joining(File.pathSeparator));
  }

  private static ProcessBuilder java(
      List<String> jvmOptions, List<String> program, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(jvmOptions);
    command.addAll(program);
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().keySet().removeIf(variable -> variable.startsWith("REACTOR_RDMA_"));
    return builder;
  }

  @Override
  public String toString() {
    return name;
  }
}
