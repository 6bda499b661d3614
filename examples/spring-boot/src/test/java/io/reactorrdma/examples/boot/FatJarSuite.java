package io.reactorrdma.examples.boot;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Runs the two packaged applications against a store that has no TCP port. */
abstract class FatJarSuite {
  private static final String PASSWORD = "secret";

  @TempDir Path folder;
  private final String host;
  private final TransportKind transport;

  FatJarSuite(String host, TransportKind transport) {
    this.host = host;
    this.transport = transport;
  }

  /** Starts a store that listens at this address, and not on TCP. Closing stops it. */
  abstract AutoCloseable startStore(String host, int port, String password);

  @Test
  void itServesWebFluxAndRespFromItsStoreAndStopsCleanly() throws Exception {
    int storePort = Machine.freePort();
    int port = Machine.freePort();
    int respPort = Machine.freePort();
    int readerPort = Machine.freePort();
    ConnectionProvider pool = ConnectionProvider.newConnection();
    RespClient store =
        RespClient.builder(RdmaClient.create().host(host).port(storePort))
            .password(PASSWORD)
            .timeout(PATIENCE)
            .build();

    WebClient rdma = client(HttpClient.create(pool).runOn(RdmaLoopResources.create()), port);
    WebClient front = client(HttpClient.create(pool), readerPort);
    WebClient tcp = client(HttpClient.create(pool), port);
    try (AutoCloseable running = startStore(host, storePort, PASSWORD);
        Child app =
            start(
                "notes.jar",
                port,
                "--reactor.rdma.server.port=" + respPort,
                "--spring.data.redis.host=" + host,
                "--spring.data.redis.port=" + storePort,
                "--spring.data.redis.password=" + PASSWORD,
                "--spring.data.redis.connect-timeout=" + PATIENCE);
        Child reader =
            start(
                "notes-reader.jar",
                readerPort,
                "--reactor.rdma.client.addresses=" + host + ":" + respPort,
                "--reactor.rdma.client.timeout=" + PATIENCE,
                "--notes.url=http://" + host + ":" + port)) {
      awaitStart(app, "Started NotesApplication");
      awaitStart(reader, "Started ReaderApplication");

      String text = "a long note ".repeat(15_000);
      ResponseEntity<Void> put =
          rdma.put().uri("/notes/k").bodyValue(text).retrieve().toBodilessEntity().block(PATIENCE);
      assertThat(put.getHeaders().getFirst("Transport")).isEqualTo(transport.name());
      assertThat(store.get("note:k").block(PATIENCE)).isEqualTo(text);
      assertThat(get(rdma, "/notes/k").getBody()).isEqualTo(text);
      assertThat(get(front, "/relay/k").getBody()).isEqualTo(text + " (over " + transport + ")");

      String note = "{\"key\":\"b\",\"text\":\"brief\"}";
      assertThat(valkeyCli(respPort, "NOTES", "SAVE", note)).isEqualTo("OK");
      assertThat(valkeyCli(respPort, "NOTES", "FIND", "b")).isEqualTo(note);
      assertThat(get(front, "/read/b").getBody()).isEqualTo(note);
      assertThat(get(front, "/read").getBody()).contains(note, text);
      assertThat(get(front, "/actuator/health").getBody())
          .contains("\"transport\":\"" + transport + "\"");

      ResponseEntity<String> probe = get(tcp, "/actuator/health");
      assertThat(probe.getHeaders().getFirst("Transport")).isEqualTo("TCP");
      assertThat(probe.getBody())
          .contains("\"redis\"", "\"transport\":\"" + transport + "\"")
          .doesNotContain("DOWN");

      app.process().destroy();
      app.awaitExit();
      assertThat(app.output())
          .contains("Graceful shutdown complete")
          .doesNotContain(" ERROR ", "com.ibm.disni", "LEAK:");
    } finally {
      store.dispose();
    }
  }

  private Child start(String name, int port, String... properties) throws IOException {
    ProcessBuilder java = new ProcessBuilder(new ArrayList<>(command(name)));
    java.command().addAll(List.of("--server.address=" + host, "--server.port=" + port));
    java.command().addAll(List.of(properties));
    return Child.start(java);
  }

  /** Returns the command line that runs the application of this jar. */
  List<String> command(String name) throws IOException {
    // For the lab, where reading the host's files in small pieces and verifying classes are slow.
    Path built = Machine.projectRoot().resolve("examples/spring-boot/target/" + name);
    Path jar = Files.copy(built, folder.resolve(name));
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:" + (transport == TransportKind.RDMA ? "-" : "+") + "BytecodeVerificationRemote",
        "-jar",
        jar.toString());
  }

  /** An emulated processor needs minutes for this. */
  private static void awaitStart(Child app, String line) {
    await()
        .pollInterval(PATIENCE.dividedBy(300))
        .atMost(PATIENCE.multipliedBy(4))
        .until(() -> app.output().contains(line) || !app.process().isAlive());
    app.awaitLine(line);
  }

  private String valkeyCli(int port, String... words) {
    ProcessBuilder cli =
        new ProcessBuilder(Machine.valkey("valkey-cli"), "-h", host, "-p", "" + port);
    if (transport == TransportKind.RDMA) {
      cli.command().add("--rdma");
    }
    cli.command().addAll(List.of(words));
    try (Child child = Child.start(cli)) {
      return child.awaitSuccess().strip();
    }
  }

  private WebClient client(HttpClient http, int port) {
    return WebClient.builder()
        .clientConnector(new ReactorClientHttpConnector(http))
        .baseUrl("http://" + host + ":" + port)
        .build();
  }

  private static ResponseEntity<String> get(WebClient client, String path) {
    return client.get().uri(path).retrieve().toEntity(String.class).block(PATIENCE);
  }
}
