package io.reactorrdma.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** A process that a test started, with its standard output and error collected together. */
public final class Child implements AutoCloseable {
  private final Process process;
  private final Path log;

  private Child(Process process, Path log) {
    this.process = process;
    this.log = log;
  }

  public static Child start(String... command) {
    return start(new ProcessBuilder(command));
  }

  public static Child start(ProcessBuilder builder) {
    try {
      Path log = Files.createTempFile("child", ".log");
      return new Child(builder.redirectErrorStream(true).redirectOutput(log.toFile()).start(), log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts {@code main} in a new JVM that has this JVM's class path. */
  public static Child java(List<String> jvmOptions, Class<?> main, String... arguments) {
    return start(new ProcessBuilder(javaCommand(jvmOptions, main, arguments)));
  }

  /** Returns the command line that {@link #java} runs. Later JVM options win over earlier ones. */
  public static List<String> javaCommand(
      List<String> jvmOptions, Class<?> main, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.add("-Dio.netty.leakDetection.level=paranoid");
    if (Runtime.version().feature() >= 24) {
      command.add(
          "--enable-native-access=ALL-UNNAMED"); // As the manifest of the command's jar does.
    }
    command.addAll(jvmOptions);
    command.add(main.getName());
    command.addAll(List.of(arguments));
    return command;
  }

  public Process process() {
    return process;
  }

  /** Returns all that the process has printed so far. */
  public String output() {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes a line to the standard input of the process. */
  public void tell(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Waits for a whole line that contains {@code text}, and returns it. */
  public String awaitLine(String text) {
    await().atMost(Machine.PATIENCE).until(() -> line(text).isPresent() || !process.isAlive());
    return line(text).orElseThrow(() -> new AssertionError("No '" + text + "' in:\n" + output()));
  }

  private Optional<String> line(String text) {
    String output = output();
    String wholeLines = output.substring(0, output.lastIndexOf('\n') + 1);
    return wholeLines.lines().filter(line -> line.contains(text)).findFirst();
  }

  /** Waits for the process to end, and returns its exit status. */
  public int awaitExit() {
    return awaitExit(Machine.PATIENCE);
  }

  private int awaitExit(Duration limit) {
    try {
      if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new AssertionError("Still running after " + limit + ":\n" + output());
      }
      return process.exitValue();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError("Interrupted:\n" + output(), e);
    }
  }

  /** Waits for the process to end with status 0, and returns its output. */
  public String awaitSuccess() {
    return awaitSuccess(Machine.PATIENCE);
  }

  public String awaitSuccess(Duration limit) {
    int status = awaitExit(limit);
    if (status != 0) {
      throw new AssertionError("Exit status " + status + ":\n" + output());
    }
    return output();
  }

  /** Kills the process, and those that it started. */
  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
    log.toFile().delete();
  }
}
