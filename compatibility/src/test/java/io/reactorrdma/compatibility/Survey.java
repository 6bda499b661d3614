package io.reactorrdma.compatibility;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the names that a build offers its users, from outside: it runs the jars and reads them. */
final class Survey {
  private static final String PROGRAM = "io.reactorrdma.compatibility.survey.SurveyProgram";
  private static final Pattern VARIABLE = Pattern.compile("REACTOR_RDMA_[A-Z0-9_]+");

  private final Build build;
  private final List<String> jvmOptions;
  private final Map<String, SortedSet<String>> lists = new TreeMap<>();

  private Survey(Build build, List<String> jvmOptions) {
    this.build = build;
    this.jvmOptions = jvmOptions;
  }

  /** Returns the lists, by name, that need no device. */
  static Map<String, SortedSet<String>> onHost(Build build, Release release, Path shm)
      throws IOException {
    Survey survey = new Survey(build, List.of(Build.shmIn(shm)));
    survey.runProgram(release.programs());
    survey.readSpringMetadata();
    survey.findEnvironmentVariables();
    survey.scrapeServe();
    survey.runPerf();
    survey.runDoctorAnywhere();
    return survey.lists;
  }

  /** Returns the list of all that doctor reports when it has a device and a low memlock limit. */
  static Map<String, SortedSet<String>> inLab(Build build) {
    Survey survey = new Survey(build, DisniMixedWireTest.QUICK_START);
    ProcessBuilder doctor = build.command(survey.jvmOptions, "doctor --json");
    List<String> command = new ArrayList<>(List.of("prlimit", "--memlock=8388608"));
    command.addAll(List.of("setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock"));
    command.addAll(doctor.command());
    JsonObject report = json(doctor.command(command));
    survey.add("doctor-json-lab", fields("", report));
    survey.add(
        "doctor-json-lab",
        report.getAsJsonArray("checks").asList().stream()
            .map(check -> "checks[].name = " + check.getAsJsonObject().get("name").getAsString()));
    return survey.lists;
  }

  private void runProgram(Path classes) throws IOException {
    String main;
    try (JarFile jar = new JarFile(build.commandJar().toFile())) {
      main = jar.getManifest().getMainAttributes().getValue("Main-Class");
    }
    try (Child program = Child.start(build.onCommandJar(jvmOptions, classes, PROGRAM, main))) {
      String output = program.awaitSuccess();
      for (String list : List.of("flags", "metrics", "system-properties")) {
        add(list, after(list + ": ", output));
      }
    }
  }

  private void readSpringMetadata() throws IOException {
    try (JarFile jar = new JarFile(build.jarOf("reactor-rdma-spring-boot-starter").toFile())) {
      byte[] metadata = read(jar, jar.getJarEntry("META-INF/spring-configuration-metadata.json"));
      JsonObject root = JsonParser.parseString(new String(metadata, UTF_8)).getAsJsonObject();
      add(
          "spring-properties",
          root.getAsJsonArray("properties").asList().stream()
              .map(property -> property.getAsJsonObject().get("name").getAsString()));
    }
  }

  /** A JVM cannot be asked which variables it has read, so this looks for them in the classes. */
  private void findEnvironmentVariables() throws IOException {
    try (JarFile jar = new JarFile(build.commandJar().toFile())) {
      for (JarEntry entry : jar.stream().toList()) {
        if (entry.getName().matches("io/reactorrdma/.*\\.class")) {
          String constants = new String(read(jar, entry), ISO_8859_1);
          add("environment", VARIABLE.matcher(constants).results().map(MatchResult::group));
        }
      }
    }
  }

  private void scrapeServe() throws IOException {
    try (Child server = Child.start(build.command(jvmOptions, "serve --port 0 --metrics-port 0"))) {
      String line = server.awaitLine("Metrics at ");
      String ping = "cli -p " + port(server.awaitLine("Ready")) + " PING";
      try (Child client = Child.start(build.command(jvmOptions, ping))) {
        client.awaitSuccess();
      }
      URI page = URI.create(line.substring(line.indexOf("http")));
      try (InputStream in = page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
        // The JVM's meters are Micrometer's to name.
        add(
            "prometheus",
            after("# TYPE ", new String(in.readAllBytes(), UTF_8))
                .filter(family -> family.startsWith("reactor_rdma_")));
      }
    }
  }

  private void runPerf() {
    String client;
    try (Child server = Child.start(build.command(jvmOptions, "perf server --port 0"))) {
      client = "perf client --json --count 10 -p " + port(server.awaitLine("Ready"));
      add("perf-json", fields("", json(build.command(jvmOptions, client))));
    }
    // With the server gone, the report is that of a failure.
    add("perf-json", fields("", json(build.command(jvmOptions, client))));
  }

  /** Leaves out the fields that depend on the machine, which the lab's list has. */
  private void runDoctorAnywhere() {
    add(
        "doctor-json",
        fields("", json(build.command(jvmOptions, "doctor --json")))
            .filter(field -> !field.matches("(ports\\[]|memlock\\.|checks\\[]\\.fix).*")));
  }

  /** Returns the last port in a server's "Ready" line. */
  static int port(String ready) {
    return Integer.parseInt(ready.replaceFirst(".*127\\.0\\.0\\.1:(\\d+).*", "$1"));
  }

  /** Runs a command, and returns the one object that it prints among its other lines. */
  static JsonObject json(ProcessBuilder command) {
    try (Child child = Child.start(command)) {
      child.awaitExit();
      String output = "\n" + child.output();
      int start = output.indexOf("\n{");
      if (start < 0) {
        throw new AssertionError("No JSON in:" + output);
      }
      String object = output.substring(start, output.lastIndexOf('}') + 1);
      return JsonParser.parseString(object).getAsJsonObject();
    }
  }

  /** Returns the path and the type of each field, such as {@code checks[].name string}. */
  private static Stream<String> fields(String path, JsonElement value) {
    if (value.isJsonObject()) {
      String prefix = path.isEmpty() ? "" : path + ".";
      return Stream.concat(
          path.isEmpty() ? Stream.of() : Stream.of(path + " object"),
          value.getAsJsonObject().entrySet().stream()
              .flatMap(field -> fields(prefix + field.getKey(), field.getValue())));
    } else if (value.isJsonArray()) {
      return Stream.concat(
          Stream.of(path + " array"),
          value.getAsJsonArray().asList().stream().flatMap(item -> fields(path + "[]", item)));
    } else if (value.isJsonNull()) {
      return Stream.of(path + " null");
    } else if (value.getAsJsonPrimitive().isBoolean()) {
      return Stream.of(path + " boolean");
    }
    return Stream.of(path + (value.getAsJsonPrimitive().isNumber() ? " number" : " string"));
  }

  private static Stream<String> after(String prefix, String text) {
    return text.lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()));
  }

  private static byte[] read(JarFile jar, JarEntry entry) throws IOException {
    try (InputStream in = jar.getInputStream(entry)) {
      return in.readAllBytes();
    }
  }

  private void add(String list, Stream<String> entries) {
    lists.computeIfAbsent(list, unused -> new TreeSet<>()).addAll(entries.toList());
  }
}
