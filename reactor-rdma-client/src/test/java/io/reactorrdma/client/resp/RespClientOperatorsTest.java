package io.reactorrdma.client.resp;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.embedded.EmbeddedChannel;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscriber;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;
import reactor.test.StepVerifier;

/** The client's publishers under Reactor's usual operators. */
class RespClientOperatorsTest {
  private static final String SUBSCRIBED = ">3\r\n+subscribe\r\n+c\r\n:1\r\n";

  private final ScriptedServer server = new ScriptedServer();
  private final Queue<Object> discarded = new ConcurrentLinkedQueue<>();
  private RespClient client = RespClient.builder(server.transport()).timeout(PATIENCE).build();

  RespClientOperatorsTest() throws IOException {}

  @AfterEach
  void close() throws IOException {
    client.dispose();
    server.close();
  }

  @Test
  void theReplyToAnAttemptThatTimedOutIsDiscardedAndTheRetryGetsItsOwn() throws IOException {
    Sinks.One<Integer> deadline = Sinks.one();
    AtomicBoolean first = new AtomicBoolean(true);
    CompletableFuture<RespValue> reply =
        client
            .call("INCR", "n")
            .timeout(Mono.defer(() -> first.getAndSet(false) ? deadline.asMono() : Mono.never()))
            .retry()
            .doOnDiscard(RespValue.class, discarded::add)
            .toFuture();
    server.greet();
    server.read();
    deadline.tryEmitValue(0);
    server.answer(":1\r\n:2\r\n");

    assertThat(reply).succeedsWithin(PATIENCE).isEqualTo(integer(2));
    assertThat(discarded).containsExactly(integer(1));
  }

  @Test
  void aConnectionThatWasOnItsWayWhenTheClientWasDisposedOfIsClosed() {
    CompletableFuture<Subscriber<? super Connection>> dialling = new CompletableFuture<>();
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    Mono<Connection> connector =
        Mono.<Connection>fromDirect(
                subscriber -> {
                  subscriber.onSubscribe(Operators.emptySubscription());
                  dialling.complete(subscriber);
                })
            .doOnCancel(() -> cancelled.complete(null));
    client.dispose();
    client = RespClient.builder(connector).build();
    client.call("PING").onErrorComplete().subscribe();
    assertThat(dialling).succeedsWithin(PATIENCE);
    client.dispose();
    assertThat(cancelled).succeedsWithin(PATIENCE);
    EmbeddedChannel channel = new EmbeddedChannel();

    dialling.join().onNext(Connection.from(channel));

    assertThat(channel.closeFuture()).succeedsWithin(PATIENCE);
  }

  @Test
  void repeatTakeAndPublishOnLoseNoReplyUnseen() throws IOException {
    CompletableFuture<List<RespValue>> replies =
        Flux.usingWhen(
                Mono.just(client),
                used -> used.call("INCR", "n").repeat().take(3).publishOn(Schedulers.single()),
                used -> used.call("DONE"))
            .collectList()
            .toFuture();
    server.greet();
    for (int i = 1; i <= 3; i++) {
      assertThat(server.answer(":" + i + "\r\n")).isEqualTo("INCR n");
    }
    assertThat(server.answer("+OK\r\n")).isEqualTo("DONE");
    assertThat(replies)
        .succeedsWithin(PATIENCE)
        .isEqualTo(List.of(integer(1), integer(2), integer(3)));
  }

  @Test
  void aBlockingReplyThatWasReadBeforeALateCancelIsDiscarded() throws IOException {
    client = RespClient.builder(server.transport()).maxDedicatedConnections(1).build();
    Sinks.One<Integer> cancel = Sinks.one();
    StepVerifier neverRequests =
        StepVerifier.create(
                client
                    .call("BRPOP", "jobs", 0)
                    .flux()
                    .takeUntilOther(cancel.asMono())
                    .doOnDiscard(RespValue.class, discarded::add),
                0)
            .expectComplete()
            .verifyLater();
    server.greet();
    server.answer(":1\r\n");
    CompletableFuture<RespValue> next = client.call("BRPOP", "more", 0).toFuture();
    assertThat(server.read()).isEqualTo("BRPOP more 0");

    cancel.tryEmitValue(0);

    neverRequests.verify(PATIENCE);
    assertThat(discarded).containsExactly(integer(1));
    server.write(":2\r\n");
    assertThat(next).as("the next loan").succeedsWithin(PATIENCE).isEqualTo(integer(2));
  }

  @Test
  void aRetryOfARefusedCallLetsTheLoopReadTheReplyThatMakesRoom() throws IOException {
    client = RespClient.builder(server.transport()).maxPending(2).build();
    Mono<RespValue> crowd =
        Mono.defer(
            () -> {
              client.call("B").subscribe();
              client.call("C").subscribe();
              return client.call("D").retry();
            });
    CompletableFuture<RespValue> last = client.call("A").then(crowd).toFuture();
    server.greet();
    for (String command : List.of("A", "B", "C", "D")) {
      assertThat(server.answer("+" + command + "\r\n")).isEqualTo(command);
    }
    assertThat(last).succeedsWithin(PATIENCE).isEqualTo(RespValue.simple("D"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"call", "blocking", "transaction", "subscribe", "pushes"})
  void anEndlessRetryHoldsNoThreadOnceTheClientIsDisposed(String kind) {
    client = RespClient.builder(Mono.<Connection>never()).timeout(PATIENCE).build();
    Flux<?> source =
        switch (kind) {
          case "call" -> client.call("GET", "k").flux();
          case "blocking" -> client.call("BRPOP", "k", 0).flux();
          case "transaction" -> client.transaction(tx -> tx.call("MULTI")).flux();
          case "subscribe" -> client.subscribe("c");
          default -> client.pushes();
        };
    Queue<Throwable> errors = new ConcurrentLinkedQueue<>();
    Disposable endless = source.repeat().doOnError(errors::add).retry().subscribe();

    assertThat(CompletableFuture.runAsync(client::dispose)).succeedsWithin(PATIENCE);

    await().atMost(PATIENCE).until(() -> errors.size() > 2);
    endless.dispose();
    assertThat(errors).allMatch(error -> error.getMessage().contains("disposed"));
  }

  @Test
  void nextAndRepeatMissNoMessageThatArrives() throws IOException {
    CompletableFuture<List<Long>> numbers =
        client
            .subscribe("c")
            .next()
            .repeat(2)
            .map(message -> message.payload().asLong())
            .collectList()
            .toFuture();
    server.greet();
    server.answer(SUBSCRIBED + message(1) + message(2) + message(3));

    assertThat(numbers).succeedsWithin(PATIENCE).isEqualTo(List.of(1L, 2L, 3L));
  }

  @Test
  void messagesThatWereBufferedAtACancelAreDiscarded() throws IOException {
    Sinks.One<Integer> cancel = Sinks.one();
    StepVerifier neverRequests =
        StepVerifier.create(
                client
                    .subscribe("c")
                    .takeUntilOther(cancel.asMono())
                    .doOnDiscard(Message.class, message -> discarded.add(message.payload())),
                0)
            .expectComplete()
            .verifyLater();
    server.greet();
    server.answer(SUBSCRIBED);
    CompletableFuture<Message> second = client.subscribe("c").skip(1).next().toFuture();
    server.answer(SUBSCRIBED + message(1) + message(2));
    assertThat(second).succeedsWithin(PATIENCE);

    cancel.tryEmitValue(0);

    neverRequests.verify(PATIENCE);
    assertThat(server.read()).isEqualTo("UNSUBSCRIBE c");
    assertThat(discarded).containsExactly(integer(1), integer(2));
  }

  @Test
  void anErrorThrownByAnOperatorEndsItsSubscription() throws IOException {
    CompletableFuture<Void> ended =
        client
            .subscribe("c")
            .doOnNext(
                message -> {
                  throw new OutOfMemoryError("on purpose");
                })
            .then()
            .toFuture();
    server.greet();
    server.answer(SUBSCRIBED + message(1));

    assertThat(ended).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("on purpose");
    assertThat(server.read()).isEqualTo("UNSUBSCRIBE c");
  }

  @Test
  void anErrorThrownWhileConnectingFailsTheCallAndTheNextTriesAgain() {
    AtomicInteger attempts = new AtomicInteger();
    Mono<Connection> broken =
        Mono.defer(
            () -> {
              throw new NoClassDefFoundError("attempt " + attempts.incrementAndGet());
            });
    client = RespClient.builder(broken).build();
    for (String command : List.of("GET", "GET", "BRPOP", "BRPOP")) {
      assertThat(client.call(command, "k", 0).toFuture())
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withCauseInstanceOf(NoClassDefFoundError.class);
    }
  }

  @Test
  void aBlockingCommandTimesOutOnlyAfterItsOwnWaitAndItsConnectionCloses() throws IOException {
    server.transport().warmup().block(PATIENCE);
    client = RespClient.builder(server.transport()).timeout(Duration.ofSeconds(3)).build();
    CompletableFuture<RespValue> unanswered = client.call("BRPOP", "k", 0.25).toFuture();
    server.greet();
    server.read();

    assertThat(unanswered)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .havingCause()
        .isInstanceOf(TimeoutException.class)
        .withMessageContaining("after 3250 ms");
    assertThat(server.read()).isNull();
  }

  private static String message(int number) {
    return ">3\r\n+message\r\n+c\r\n:" + number + "\r\n";
  }
}
