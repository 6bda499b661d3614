package io.reactorrdma.cli.interop;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.testing.Machine;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Our client's blocking commands and transactions, against Valkey over any transport. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class DedicatedConnectionsSuite {
  private ServerProcess server;
  private RespClient client;

  /** Starts Valkey, with {@link RespClientSuite#PASSWORD}, on this port. */
  abstract ServerProcess start(int port);

  abstract RespClient.Builder transport(int port);

  @BeforeAll
  void startServer() {
    server = start(Machine.freePort());
  }

  @BeforeEach
  void connect() {
    client =
        transport(server.port())
            .password(RespClientSuite.PASSWORD)
            .database(2)
            .maxDedicatedConnections(4)
            .timeout(PATIENCE)
            .build();
    send("FLUSHALL");
    awaitBlockedClients(0);
  }

  @AfterEach
  void disconnect() {
    client.dispose();
  }

  @AfterAll
  void stopServer() {
    server.close();
  }

  @Test
  void popsThatTimedOutTakeNoJob() {
    Queue<String> jobs = new ConcurrentLinkedQueue<>();
    Mono<RespValue> pop = client.call("BRPOP", "jobs", 0);
    for (int attempt = 0; attempt < 2; attempt++) {
      Sinks.One<String> deadline = Sinks.one();
      CompletableFuture<RespValue> late = pop.timeout(deadline.asMono()).toFuture();
      awaitBlockedClients(1);
      deadline.tryEmitValue("now");
      assertThat(late)
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withCauseInstanceOf(TimeoutException.class);
      awaitBlockedClients(0);
    }
    Disposable worker = pop.repeat().subscribe(reply -> jobs.add(reply.asList().get(1).asString()));
    awaitBlockedClients(1);

    send("LPUSH jobs a b c d");

    await().atMost(PATIENCE).until(() -> jobs.size() == 4);
    worker.dispose();
    assertThat(jobs).containsExactly("a", "b", "c", "d");
    awaitBlockedClients(0);
    send("LPUSH jobs e");
    assertThat(send("LLEN jobs")).isEqualTo(integer(1));
  }

  @ParameterizedTest
  @CsvSource({
    "BLPOP k 0, LPUSH k job",
    "BLMOVE k other LEFT LEFT 0, LPUSH k job",
    "BRPOPLPUSH k other 0, LPUSH k job",
    "BLMPOP 0 1 k LEFT, LPUSH k job",
    "BZPOPMIN k 0, ZADD k 1 job",
    "BZPOPMAX k 0, ZADD k 1 job",
    "BZMPOP 0 1 k MIN, ZADD k 1 job",
    "XREAD BLOCK 0 STREAMS s $, XADD s * f job",
    "XREADGROUP GROUP g me BLOCK 0 STREAMS s >, XADD s * f job"
  })
  void aBlockingCommandHoldsUpNoOther(String blocking, String waking) {
    send("XGROUP CREATE s g $ MKSTREAM");
    CompletableFuture<RespValue> reply = call(blocking).toFuture();
    awaitBlockedClients(1);

    send(waking);

    assertThat(reply).succeedsWithin(PATIENCE).asString().contains("job");
  }

  @Test
  void watchedTransactionsThatRepeatUntilTheyCommitLoseNoUpdate() {
    send("SET n 0");
    Mono<RespValue> increment =
        client
            .transaction(
                tx ->
                    tx.call("WATCH", "n")
                        .then(tx.call("GET", "n"))
                        .flatMap(n -> tx.call("MULTI").then(tx.call("SET", "n", n.asLong() + 1)))
                        .then(tx.call("EXEC")))
            .repeat()
            .filter(results -> !results.isNil())
            .next();

    Flux.range(0, 20).flatMap(i -> increment, 8).blockLast(PATIENCE);

    assertThat(send("GET n").asLong()).isEqualTo(20);
    assertThat(send("CLIENT LIST").asString().lines()).hasSizeLessThanOrEqualTo(1 + 4);
  }

  @Test
  void aCancelledTransactionRunsNothingAndTheNextStartsClean() {
    client.transaction(tx -> tx.call("WATCH", "k")).block(PATIENCE);
    CompletableFuture<RespValue> queued = new CompletableFuture<>();
    Disposable abandoned =
        client
            .transaction(
                tx ->
                    tx.call("MULTI")
                        .then(tx.call("INCRBY", "k", 100))
                        .doOnNext(queued::complete)
                        .then(Mono.never()))
            .subscribe();
    assertThat(queued).succeedsWithin(PATIENCE).isEqualTo(RespValue.simple("QUEUED"));
    abandoned.dispose();
    send("SET k 1");

    RespValue results =
        client
            .transaction(tx -> tx.call("MULTI").then(tx.call("INCR", "k")).then(tx.call("EXEC")))
            .block(PATIENCE);

    assertThat(results.asList()).containsExactly(integer(2));
  }

  @Test
  void aPopThatIsSentAsAServiceCallHoldsUpNothingAndEndsWithItsCaller() {
    Disposable single = client.request("BLPOP", "jobs", 0).subscribe();
    Disposable stream = client.stream("BLPOP", "jobs", 0).subscribe();
    awaitBlockedClients(2);
    assertThat(client.request("PING").block(PATIENCE).asString()).isEqualTo("PONG");
    single.dispose();
    stream.dispose();
    Deadline soon = Deadline.after(Duration.ofMillis(200));
    assertThat(client.request("BLPOP", "jobs", 0).contextWrite(soon::addTo).toFuture())
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(TimeoutException.class);
    awaitBlockedClients(0);

    send("LPUSH jobs one");

    assertThat(send("LLEN jobs")).isEqualTo(integer(1));
  }

  @Test
  void aWaitInATransactionHoldsUpNoOtherCommand() {
    Disposable waiting =
        client.transaction(tx -> tx.call("SET", "k", 1).then(tx.call("WAIT", 1, 0))).subscribe();
    awaitBlockedClients(1);
    waiting.dispose();
    awaitBlockedClients(0);
  }

  private void awaitBlockedClients(int count) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(send("INFO clients").asString().lines())
                    .contains("blocked_clients:" + count));
  }

  private RespValue send(String line) {
    return call(line).block(PATIENCE);
  }

  private Mono<RespValue> call(String line) {
    List<String> words = List.of(line.split(" ", -1));
    return client.call(words.get(0), words.stream().skip(1).toArray());
  }
}
