package io.reactorrdma.cli.serve;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.RawClient;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServeCommandTest {
  @Test
  void bothListenersShareOneCacheAndItsLimitsAndSigtermClosesThemCleanly() throws IOException {
    ProcessBuilder launcher =
        ServerProcess.launcher(List.of(), "serve", "--maxclients", "2", "--maxmemory", "1MiB");
    launcher.environment().put("REACTOR_RDMA_PASSWORD", "sesame");
    try (ServerProcess server = ServerProcess.serve(launcher);
        RawClient tcp = new RawClient(server)) {
      String address = "127.0.0.1:" + server.port();
      assertThat(server.child().output().lines().filter(line -> line.startsWith("Ready")))
          .containsExactly("Ready on " + address + " (tcp), " + address + " (shm)");
      assertThat(List.of(tcp.call("PING"), tcp.call("AUTH sesame"), tcp.call("SET k shared")))
          .containsExactly("-NOAUTH Authentication required.", "+OK", "+OK");
      RespClient rdma =
          RespClient.builder(RdmaClient.create().port(server.port())).password("sesame").build();
      try {
        assertThat(rdma.get("k").block(PATIENCE)).isEqualTo("shared");
        assertThat(rdma.call("INFO", "memory").block(PATIENCE).asString())
            .contains("maxmemory:1048576\r\n");
        assertThat(RawClient.exchange(server, ""))
            .isEqualTo("-ERR max number of clients reached\r\n");
        server.child().process().destroy();
        assertThat(tcp.readToEnd()).isEmpty();
        assertThat(server.child().awaitExit()).isIn(0, 143);
        assertThat(server.child().output()).doesNotContain("Exception", "WARN ", "ERROR");
      } finally {
        rdma.dispose();
      }
    }
  }

  @Test
  void prometheusSeesTheTransportsAndTheCommands() throws IOException {
    try (ServerProcess server = ServerProcess.serve("--metrics-port", "0");
        RawClient tcp = new RawClient(server)) {
      String url = server.child().awaitLine("Metrics at ").substring("Metrics at ".length());
      assertThat(url).startsWith("http://127.0.0.1:");
      tcp.call("SET k v");
      tcp.call("madeup");
      RespClient shm = RespClient.builder(RdmaClient.create().port(server.port())).build();
      try {
        shm.get("k").block(PATIENCE);

        try (InputStream page = URI.create(url).toURL().openStream()) {
          assertThat(new String(page.readAllBytes(), UTF_8))
              .contains(
                  "reactor_rdma_connections_active{transport=\"tcp\"} 1.0",
                  "reactor_rdma_connections_active{transport=\"shared_memory\"} 1.0",
                  "reactor_rdma_connections_active{transport=\"rdma\"} 0.0",
                  "reactor_rdma_queue_pairs_opened_total{transport=\"shared_memory\"} 1.0",
                  "reactor_rdma_credit_stall_time_seconds_total{",
                  "reactor_rdma_pinned_bytes{",
                  "reactor_rdma_server_commands_seconds_count{command=\"set\",method=\"none\",outcome=\"success\",service=\"none\",transport=\"tcp\"} 1",
                  "reactor_rdma_server_commands_seconds_count{command=\"get\",method=\"none\",outcome=\"success\",service=\"none\",transport=\"shared_memory\"} 1")
              .doesNotContain("madeup");
        }
        assertThat(server.child().output()).doesNotContain("WARN");
      } finally {
        shm.dispose();
      }
    }
  }

  @Test
  void eachAddressGetsItsListenersAndRdmaMayHaveItsOwnPort() {
    int rdmaPort = Machine.freePort();
    try (ServerProcess server =
        ServerProcess.serve(
            "--bind", "127.0.0.1", "--bind", "127.0.0.2", "--rdma-port", "" + rdmaPort)) {
      assertThat(server.child().awaitLine("Ready"))
          .contains(
              "127.0.0.1:" + server.port() + " (tcp)", "127.0.0.2:" + server.port() + " (tcp)")
          .contains("127.0.0.1:" + rdmaPort + " (shm)", "127.0.0.2:" + rdmaPort + " (shm)");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "-XX:ActiveProcessorCount=6, 3",
    "-XX:ActiveProcessorCount=1, 1",
    "-Dreactor.rdma.ioWorkerCount=5, 5"
  })
  void onLoopbackHalfOfTheCoresAreLeftToClientsUnlessToldOtherwise(String option, int loops)
      throws IOException {
    try (ServerProcess server =
        ServerProcess.serve(ServerProcess.launcher(List.of(option), "serve"))) {
      // Each connection takes the next loop, and so starts its thread.
      for (int i = 0; i < 12; i++) {
        try (RawClient tcp = new RawClient(server)) {
          assertThat(tcp.call("PING")).isEqualTo("+PONG");
        }
      }

      assertThat(threadNames(server)).filteredOn("reactor-rdma-io"::equals).hasSize(loops);
    }
  }

  /** Linux keeps the first 15 characters of each. */
  private static List<String> threadNames(ServerProcess server) throws IOException {
    List<String> names = new ArrayList<>();
    try (var threads =
        Files.newDirectoryStream(Path.of("/proc/" + server.child().process().pid() + "/task"))) {
      for (Path thread : threads) {
        try {
          names.add(Files.readString(thread.resolve("comm")).strip());
        } catch (IOException e) {
          names.add("ended"); // Compiler threads come and go.
        }
      }
    }
    return names;
  }

  @Test
  void aPortInUseIsOneLineThatNamesTheFix() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThat(refusal(1, "--port", "" + taken.getLocalPort()))
          .singleElement()
          .asString()
          .contains("in use", "choose another --port");
      assertThat(refusal(1, "--port", "0", "--metrics-port", "" + taken.getLocalPort()))
          .singleElement()
          .asString()
          .contains("in use", "choose another --metrics-port");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "--maxclients 0, at least 1",
    "--metrics-bind 127.0.0.1, --metrics-port",
    "--maxmemory lots, 100mb",
    "--port 70000, 0 to 65535"
  })
  void wrongUsageStopsItWithTheFix(String options, String fix) {
    assertThat(Invocation.of("serve " + options).exitedWith(2).err().lines())
        .hasSizeLessThan(3)
        .first()
        .asString()
        .contains(fix);
  }

  @ParameterizedTest
  @CsvSource({"--bind, 0.0.0.0, --no-auth", "--maxmemory, 100tb, -Xmx"})
  void aBadOptionStopsItWithTheFix(String option, String value, String fix) {
    assertThat(refusal(1, option, value)).hasSizeLessThan(3).first().asString().contains(fix);
  }

  private static List<String> refusal(int status, String... options) {
    try (Child child = Child.start(ServerProcess.launcher(List.of(), "serve", options))) {
      assertThat(child.awaitExit()).as(child.output()).isEqualTo(status);
      return child.output().lines().toList();
    }
  }
}
