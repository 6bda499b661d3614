package io.reactorrdma.benchmarks;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Starts the programs of one benchmark, and ends them all when closed. */
final class Rig implements AutoCloseable {
  private static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));

  final Site site;
  private final Deque<Program> programs = new ArrayDeque<>();

  Rig(Site site) {
    this.site = site;
  }

  /** Returns the command for one of our programs. JAVA_OPTS applies, as it does to the launcher. */
  static List<String> java(List<String> options, Class<?> main, String... arguments) {
    List<String> command = new ArrayList<>(List.of("java"));
    command.addAll(options);
    command.addAll(javaOptions());
    command.add(main.getName());
    command.addAll(List.of(arguments));
    return command;
  }

  static List<String> javaOptions() {
    return words(System.getenv().getOrDefault("JAVA_OPTS", ""));
  }

  static List<String> words(String line) {
    return line.isBlank() ? List.of() : List.of(line.strip().split("\\s+", -1));
  }

  /** Starts a server, and waits until it prints {@code readyText}. */
  Server server(List<String> command, String readyText) throws IOException, InterruptedException {
    Program program = supervised(command);
    return new Server(program, program.await(readyText, 0));
  }

  /** Starts a program on the servers' host. */
  Program supervised(List<String> command) throws IOException {
    List<String> whole = new ArrayList<>();
    whole.add(site.root().resolve("benchmarks/supervise").toString());
    whole.addAll(command);
    if (!site.via().isEmpty()) {
      String line = whole.stream().map(Rig::quoted).collect(joining(" "));
      whole = new ArrayList<>(words(site.via()));
      whole.add(line);
    }
    return start(String.join(" ", command), whole);
  }

  /** Starts one of our clients on this host, and waits until it has connected. */
  Client client(List<String> command, @Nullable Server server)
      throws IOException, InterruptedException {
    List<String> whole = new ArrayList<>(command);
    whole.replaceAll(word -> word.equals("java") ? JAVA_HOME.resolve("bin/java").toString() : word);
    Program program = start(String.join(" ", command), whole);
    program.await("Ready", 0);
    return new Client(program, server);
  }

  /** Runs a program on this host to its end, and returns what it printed. */
  String run(List<String> command) throws IOException, InterruptedException {
    return start(command.get(0), command).awaitSuccess();
  }

  /** Returns the processor time of all the programs that have ended, to a hundredth of a second. */
  static long endedProgramsCpuNs() throws IOException {
    String stat = Files.readString(Path.of("/proc/self/stat"));
    List<String> fields = words(stat.substring(stat.lastIndexOf(')') + 1));
    long cutime = Long.parseLong(fields.get(13));
    long cstime = Long.parseLong(fields.get(14));
    return TimeUnit.MILLISECONDS.toNanos(10 * (cutime + cstime));
  }

  /** Returns a port that was free on this host a moment ago. */
  static String freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return "" + socket.getLocalPort();
    }
  }

  @Override
  public void close() {
    while (!programs.isEmpty()) {
      programs.pop().close();
    }
  }

  private Program start(String name, List<String> command) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(site.root().toFile());
    builder.environment().put("JAVA_HOME", JAVA_HOME.toString());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    builder.environment().put("BENCHMARK_CLASSPATH", System.getProperty("java.class.path"));
    Program program = new Program(name, builder);
    programs.push(program);
    return program;
  }

  private static String quoted(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }
}
