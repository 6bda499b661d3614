package io.reactorrdma.cli.serve;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.cli.RawClient;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** Clients that ask too much of a server with a 64 MiB heap, while a bystander keeps working. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SmallHeapTest {
  private static final String MEGABYTE = "x".repeat(1_000_000);

  @AutoClose
  private final ServerProcess server =
      ServerProcess.serve(
          ServerProcess.launcher(
              List.of(
                  "-Xmx64m",
                  "-XX:MaxDirectMemorySize=64m",
                  "-XX:-UseSerialGC",
                  "-XX:+UseG1GC",
                  "-XX:+ExitOnOutOfMemoryError"),
              "serve"));

  @AutoClose("dispose")
  private final RespClient client =
      RespClient.builder(RdmaClient.create().port(server.port())).build();

  private volatile boolean finished;
  private CompletableFuture<Long> bystander;
  private long connectionId;

  @BeforeEach
  void startBystander() {
    // A client that is left from another test could be evicted, and be counted for this one.
    await().atMost(PATIENCE).until(() -> info("connected_clients") == 1);
    finished = false;
    connectionId = client.call("CLIENT", "ID").block(PATIENCE).asLong();
    bystander =
        client
            .call("PING")
            .delayElement(Duration.ofMillis(2))
            .repeat(() -> !finished)
            .count()
            .toFuture();
  }

  @AfterEach
  void theBystanderWasServedThroughout() {
    finished = true;
    assertThat(bystander).succeedsWithin(PATIENCE);
    assertThat(client.call("CLIENT", "ID").block(PATIENCE).asLong()).isEqualTo(connectionId);
    assertThat(server.child().output()).doesNotContain("OutOfMemory", "OutOfDirectMemory");
  }

  @Test
  void theLongestDeclaredStringGetsAClearError() throws IOException {
    assertThat(answerTo("*2147483647\r\n$536870912\r\n"))
        .startsWith("-ERR request is larger")
        .contains("more heap");
  }

  @Test
  void theLargestDeclaredCountGetsAClearErrorOnceItsWordsPassTheLimit() throws IOException {
    assertThat(answerTo("*2147483647\r\n" + "$1\r\nx\r\n".repeat(300_000)))
        .startsWith("-ERR request is larger");
  }

  @Test
  void aCommandPastTheLimitFailsAloneOnItsConnection() {
    long id = client.call("CLIENT", "ID").block(PATIENCE).asLong();
    var large = client.call("ECHO", new byte[20 << 20]).toFuture();

    assertThat(client.call("CLIENT", "ID").block(PATIENCE).asLong()).isEqualTo(id);
    assertThat(large).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("more heap");
  }

  private String answerTo(String wire) throws IOException {
    try (RawClient raw = new RawClient(server)) {
      raw.send(wire);
      raw.endOutput();
      return raw.readToEnd();
    }
  }

  @Test
  void aHundredThousandNestedHeadersGetAClearError() throws IOException {
    assertThat(RawClient.exchange(server, "*1\r\n".repeat(100_000)))
        .isEqualTo("-ERR Protocol error: expected '$', got '*'\r\n");
  }

  @Test
  void manyUnfinishedRequestsAreShedBeforeTheyFillTheHeap() throws IOException {
    long before = info("evicted_clients");
    List<RawClient> hoarders = new ArrayList<>();
    for (int i = 0; i < 30; i++) {
      hoarders.add(new RawClient(server));
      hoarders.get(i).send("*2\r\n$4\r\nECHO\r\n$5000000\r\n" + MEGABYTE.repeat(4));
    }
    await().atMost(PATIENCE).until(() -> info("evicted_clients") >= before + 24);
    for (RawClient hoarder : hoarders) {
      hoarder.close();
    }
  }

  @Test
  @Tag("full")
  void clientsThatNeverReadAreDisconnectedOnBothTransports() throws IOException {
    client.set("large", "x".repeat(10_000)).block(PATIENCE);
    String flood = "GET large\r\n".repeat(20_000);
    long before = info("evicted_clients");
    Connection rdma = RdmaClient.create().port(server.port()).connectNow();
    try (RawClient tcp = new RawClient(server)) {
      rdma.outbound().sendString(Mono.just(flood)).then().onErrorComplete().subscribe();
      tcp.send(flood);
      await().atMost(PATIENCE).until(() -> info("evicted_clients") == before + 2);
      assertThat(tcp.readToEnd().length()).isLessThan(50_000_000);
      rdma.inbound().receive().then().onErrorComplete().block(PATIENCE);
      server.child().awaitLine("it must read replies as it sends");
    } finally {
      rdma.dispose();
    }
  }

  @Test
  void aSlowSubscriberIsDisconnected() throws IOException {
    try (RawClient subscriber = new RawClient(server)) {
      subscriber.call("SUBSCRIBE news");
      Long receivers =
          client
              .publish("news", "x".repeat(50_000))
              .repeat(4000)
              .takeUntil(count -> count == 0)
              .blockLast(PATIENCE);
      assertThat(receivers).isZero();
      assertThat(subscriber.readToEnd()).contains("message");
      server.child().awaitLine("reads pushes too slowly");
    }
  }

  @Test
  void theDefaultMaxmemoryCannotExhaustTheHeap() {
    // Just over half of a G1 region, which is the size at which a value wastes most.
    byte[] value = new byte[530_000];
    for (int i = 0; i < 300; i++) {
      client.set("key" + i, value).block(PATIENCE);
    }
    assertThat(client.call("DBSIZE").block(PATIENCE).asLong()).isBetween(20L, 40L);
    client.call("FLUSHALL").block(PATIENCE);
  }

  private long info(String field) {
    String fields = client.call("INFO").block(PATIENCE).asString();
    return Long.parseLong(fields.replaceAll("(?s).*" + field + ":([0-9]+).*", "$1"));
  }
}
