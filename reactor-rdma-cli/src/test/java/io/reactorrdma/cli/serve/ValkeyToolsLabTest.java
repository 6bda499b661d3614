package io.reactorrdma.cli.serve;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Valkey's own tools, over RDMA, against the jar that the launcher runs. */
@Lab
class ValkeyToolsLabTest {
  private static ServerProcess serve;

  @BeforeAll
  static void startServe() {
    ProcessBuilder launcher =
        new ProcessBuilder(
            Machine.projectRoot() + "/bin/reactor-rdma",
            "serve",
            "--bind",
            "0.0.0.0",
            "--no-tcp",
            "--no-auth");
    launcher
        .environment()
        .put(
            "JAVA_OPTS",
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx1g -Dio.netty.leakDetection.level=paranoid");
    serve = ServerProcess.serve(launcher);
  }

  @AfterAll
  static void stopServe() {
    assertThat(serve.child().output()).doesNotContain("WARN", "ERROR");
    serve.close();
  }

  private static ProcessBuilder tool(String name, String... arguments) {
    ProcessBuilder tool =
        new ProcessBuilder(
            Machine.valkey(name), "--rdma", "-h", Machine.labAddress(), "-p", "" + serve.port());
    tool.command().addAll(List.of(arguments));
    return tool;
  }

  private static String run(ProcessBuilder tool) {
    try (Child child = Child.start(tool)) {
      return child.awaitSuccess();
    }
  }

  private static String cli(String... command) {
    return run(tool("valkey-cli", command)).strip();
  }

  @Test
  void theReadyLineNamesBothProviders() {
    assertThat(serve.child().awaitLine("Ready"))
        .isEqualTo("Ready on 0.0.0.0:" + serve.port() + " (shm+disni)");
  }

  @Test
  void valkeyCliRunsCommands() {
    assertThat(cli("PING")).isEqualTo("PONG");
    assertThat(cli("ECHO", "two words")).isEqualTo("two words");
    assertThat(cli("SET", "key", "value")).isEqualTo("OK");
    assertThat(cli("GET", "key")).isEqualTo("value");
    assertThat(cli("DEL", "key", "other")).isEqualTo("1");
  }

  @Test
  void aValueOfManyWindowsComesBackToValkeyCliUnchanged(@TempDir Path folder) throws IOException {
    String value =
        IntStream.range(0, 400_000).mapToObj(Integer::toString).collect(Collectors.joining(","));
    Path file = Files.writeString(folder.resolve("value"), value);

    assertThat(run(tool("valkey-cli", "-x", "SET", "large").redirectInput(file.toFile())))
        .isEqualTo("OK\n");

    assertThat(cli("GET", "large").equals(value)).as("the same 2.7 MB").isTrue();
  }

  @Test
  void valkeyBenchmarkRunsFiftyPipeliningClients() {
    String report =
        run(
            tool(
                "valkey-benchmark",
                "-t",
                "ping,set,get,incr",
                "-c",
                "50",
                "-P",
                "16",
                "-n",
                "8000",
                "--csv"));

    assertThat(report)
        .contains("\"PING_INLINE\"", "\"PING_MBULK\"", "\"SET\"", "\"GET\"", "\"INCR\"");
    assertThat(Integer.parseInt(cli("GET", "counter:__rand_int__"))).isGreaterThanOrEqualTo(8000);
  }

  @ParameterizedTest
  @ValueSource(ints = {16 * 1024, 128 * 1024, 1024 * 1024 + 1, 4 * 1024 * 1024})
  void valkeyBenchmarkRunsTwoClientsOnLargeValues(int size) {
    String report =
        run(
            tool(
                "valkey-benchmark",
                "-t",
                "set,get",
                "-c",
                "2",
                "-d",
                "" + size,
                "-n",
                "8",
                "--csv"));

    assertThat(report).contains("\"SET\"", "\"GET\"");
    assertThat(cli("STRLEN", "key:__rand_int__")).isEqualTo("" + size);
  }
}
