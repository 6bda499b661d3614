package io.reactorrdma.server;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.ConnectionLostException;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.Transaction;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.Session;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/** Blocking commands and transactions on shm, against a server whose pops the test answers. */
class DedicatedConnectionsTest {
  private record Pop(Session session, MonoSink<RespValue> reply) {}

  @RegisterExtension final Ends ends = new Ends();
  private final Queue<Pop> blocked = new ConcurrentLinkedQueue<>();
  private final Queue<String> received = new ConcurrentLinkedQueue<>();
  private final AtomicInteger open = new AtomicInteger();
  private RespClient.Builder builder;

  @BeforeEach
  void serve() {
    RespHandler.Builder handler =
        RespHandler.builder()
            .authenticator(Authenticator.password("pw"))
            .command("BRPOP", 3, request -> pop(request.session()));
    for (String name : List.of("MULTI", "WATCH", "UNWATCH", "EXEC", "DISCARD", "READONLY")) {
      handler.immediate(
          name,
          -1,
          request -> {
            received.add(name);
            return request.size() > 1 ? RespValue.error("ERR refused") : ok();
          });
    }
    RdmaServer server =
        RdmaServer.create()
            .doOnConnection(
                connection -> {
                  open.incrementAndGet();
                  connection.onDispose(open::decrementAndGet);
                })
            .handle(handler.build());
    builder =
        RespClient.builder(RdmaClient.create().port(ends.bind(server).port()))
            .password("pw")
            .timeout(PATIENCE);
  }

  @Test
  void abandonedPopsTakeNoJob() {
    RespClient client = client();
    AtomicInteger attempts = new AtomicInteger();
    Queue<RespValue> jobs = new ConcurrentLinkedQueue<>();
    // The first three attempts time out once they have reached the server.
    Mono<?> deadline =
        Mono.defer(
            () ->
                attempts.incrementAndGet() > 3
                    ? Mono.never()
                    : Flux.interval(Duration.ofMillis(10))
                        .filter(tick -> received.size() >= attempts.get())
                        .next());
    ends.closeLater(
        client.call("BRPOP", "jobs", 0).timeout(deadline).retry().repeat().subscribe(jobs::add));
    eventually(() -> assertThat(received).hasSize(4));
    eventually(() -> assertThat(open).hasValue(1));

    for (int job = 1; job <= 4; job++) {
      nextPop().reply.success(integer(job));
    }

    eventually(
        () -> assertThat(jobs).containsExactly(integer(1), integer(2), integer(3), integer(4)));
    assertThat(open).as("one connection served all four").hasValue(1);
  }

  @Test
  void aPopIsLoggedInHoldsUpNothingAndEndsWithTheClient() {
    builder.name("worker").database(3);
    RespClient client = client();
    CompletableFuture<RespValue> pop = pop(client);
    Session session = nextPop().session;
    assertThat(session.name()).isEqualTo("worker");
    assertThat(session.database()).isEqualTo(3);
    assertThat(client.transport()).contains(TransportKind.SHARED_MEMORY);
    assertThat(client.call("CLIENT", "ID").block(PATIENCE).asLong()).isNotEqualTo(session.id());
    connectionId(client);
    assertThat(open).hasValue(3);

    client.dispose();

    failure(pop).isInstanceOf(ConnectionLostException.class);
    eventually(() -> assertThat(open).hasValue(0));
  }

  @Test
  void aWrongPasswordFailsWithTheServersWords() {
    builder.password("wrong");
    failure(pop(client())).isInstanceOf(RespException.class).withMessageContaining("WRONGPASS");
  }

  @Test
  void connectionsAndWaitersAreBoundedAndAWaiterGetsTheFirstThatIsFree() {
    builder.maxDedicatedConnections(1).maxPending(1);
    RespClient client = client();
    pop(client);
    Pop first = nextPop();
    pop(client).cancel(false);
    CompletableFuture<RespValue> waiter = pop(client);
    failure(pop(client)).isInstanceOf(RejectedExecutionException.class);

    first.reply.success(integer(1));
    Pop second = nextPop();
    second.reply.success(integer(2));

    assertThat(second.session).isSameAs(first.session);
    assertThat(waiter).succeedsWithin(PATIENCE).isEqualTo(integer(2));
  }

  @Test
  void theTimeoutEndsAWaitForAConnectionAndAnIdleOneButNoEndlessPop() {
    RespClient warmUp = client();
    connectionId(warmUp);
    warmUp.dispose();
    builder.maxDedicatedConnections(1).timeout(Duration.ofSeconds(2));
    RespClient client = client();
    CompletableFuture<RespValue> endless = pop(client);
    Pop held = nextPop();

    failure(pop(client))
        .isInstanceOf(TimeoutException.class)
        .withMessageContaining("maxDedicatedConnections");

    held.reply.success(ok());
    assertThat(endless).succeedsWithin(PATIENCE).isEqualTo(ok());
    eventually(() -> assertThat(open).hasValue(0));
  }

  @ParameterizedTest
  @CsvSource({
    "MULTI;EXEC, true",
    "WATCH;MULTI;DISCARD, true",
    "WATCH;UNWATCH, true",
    "NOSUCH, true",
    "MULTI, false",
    "WATCH, false",
    "WATCH;EXEC badly, false",
    "MULTI;EXEC;WATCH, false",
    "READONLY, false",
    "CLIENT SETNAME other, false"
  })
  void aConnectionIsReusedOnlyIfNothingIsLeftOnIt(String pipelined, boolean reused) {
    builder.maxDedicatedConnections(1);
    RespClient client = client();
    long before = connectionId(client);

    client
        .transaction(
            tx ->
                Flux.just(pipelined.split(";", -1))
                    .map(line -> List.of(line.split(" ", -1)))
                    .flatMap(w -> tx.call(w.get(0), w.stream().skip(1).toArray()).onErrorComplete())
                    .then())
        .block(PATIENCE);

    assertThat(connectionId(client) == before).isEqualTo(reused);
  }

  @ParameterizedTest
  @CsvSource({"cancel", "error", "fatal"})
  void aTransactionThatEndsEarlyTakesItsConnectionWithIt(String how) {
    builder.maxDedicatedConnections(1);
    RespClient client = client();
    long before = connectionId(client);
    Mono<Void> ending =
        switch (how) {
          case "cancel" -> Mono.never();
          case "error" -> Mono.error(new IllegalStateException("on purpose"));
          default ->
              Mono.fromRunnable(
                  () -> {
                    throw new OutOfMemoryError("on purpose");
                  });
        };
    CompletableFuture<Void> result =
        client.transaction(tx -> tx.call("MULTI").then(ending)).toFuture();
    eventually(() -> assertThat(received).contains("MULTI"));

    if (how.equals("cancel")) {
      result.cancel(false);
    } else {
      failure(result).withMessage("on purpose");
    }

    assertThat(connectionId(client)).isNotEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void aTransactionDoesNotGoOnAfterALostConnectionOrACancelledCommand(boolean lost) {
    CompletableFuture<Void> giveUp = new CompletableFuture<>();
    CompletableFuture<RespValue> result =
        client()
            .transaction(
                tx ->
                    tx.call("MULTI")
                        .then(tx.call("BRPOP", "k", 0).timeout(Mono.fromFuture(giveUp)))
                        .onErrorComplete()
                        .then(tx.call("EXEC")))
            .toFuture();
    Pop pop = nextPop();

    if (lost) {
      pop.session.connection().dispose();
    } else {
      giveUp.complete(null);
    }

    failure(result).isExactlyInstanceOf(IOException.class).withMessageContaining("not sent");
    assertThat(received).containsExactly("MULTI", "BRPOP");
  }

  @Test
  void aTransactionThatIsKeptCannotReachTheNextBorrower() {
    RespClient client = client();
    Transaction kept = client.transaction(Mono::just).block(PATIENCE);

    failure(client.transaction(tx -> kept.call("MULTI")).toFuture())
        .isInstanceOf(IllegalStateException.class)
        .withMessageContaining("has ended");
    assertThat(received).isEmpty();
    assertThatIllegalArgumentException().isThrownBy(() -> kept.call("SELECT", 1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client.call("MULTI"))
        .withMessageContaining("use transaction");
  }

  @Test
  void cancelsAtAnyMomentLeakNoConnection() {
    builder.maxDedicatedConnections(2);
    RespClient client = client();
    Mono<RespValue> exec = client.transaction(tx -> tx.call("MULTI").then(tx.call("EXEC")));
    Flux.range(0, 200)
        .flatMap(i -> exec.timeout(Duration.ofNanos(i * 20_000L), Mono.empty()), 3)
        .blockLast(PATIENCE);

    List.of(pop(client), pop(client)).forEach(pop -> ends.closeLater(() -> pop.cancel(false)));

    eventually(() -> assertThat(blocked).hasSize(2));
    eventually(() -> assertThat(open).hasValue(2));
  }

  @Test
  void loansThatEndAtOnceAndRepeatLeaveTheLoopToOthers() {
    RespClient client = client();
    Disposable endless =
        ends.closeLater(client.transaction(tx -> Mono.empty()).repeat().subscribe());
    assertThat(client.call("PING").repeat(199).count().block(PATIENCE)).isEqualTo(200);
    assertThat(endless.isDisposed()).isFalse();
  }

  private Mono<RespValue> pop(Session session) {
    return Mono.create(
        reply -> {
          Pop pop = new Pop(session, reply);
          reply.onCancel(() -> blocked.remove(pop));
          blocked.add(pop);
          received.add("BRPOP");
        });
  }

  private Pop nextPop() {
    eventually(() -> assertThat(blocked).hasSize(1));
    return blocked.remove();
  }

  private RespClient client() {
    return ends.closeLater(builder.build());
  }

  private static CompletableFuture<RespValue> pop(RespClient client) {
    return client.call("BRPOP", "jobs", 0).toFuture();
  }

  private static long connectionId(RespClient client) {
    return client.transaction(tx -> tx.call("CLIENT", "ID")).block(PATIENCE).asLong();
  }

  private static ThrowableAssertAlternative<?> failure(CompletableFuture<?> future) {
    return assertThat(future).failsWithin(PATIENCE).withThrowableThat().havingCause();
  }
}
