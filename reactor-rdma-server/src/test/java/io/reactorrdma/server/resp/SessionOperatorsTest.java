package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.resp.RespValue;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.netty.channel.AbortedException;

/** A session's pushes under Reactor's usual operators, and Errors thrown by a user's code. */
class SessionOperatorsTest {
  @RegisterExtension final Served served = new Served();
  private Peer peer;
  private volatile Session session;

  @BeforeEach
  void connect() {
    peer =
        served.start(
            RespHandler.builder()
                .immediate(
                    "HI",
                    1,
                    request -> {
                      session = request.session();
                      return ok();
                    })
                .immediate("OOM", 1, request -> outOfMemory())
                .command("LATEROOM", 1, request -> Mono.just(ok()).hide().map(v -> outOfMemory())));
    peer.call("HI");
  }

  @Test
  void repeatEndsWhenTheClientLeaves() {
    CompletableFuture<Void> ended = session.pushAll(Flux.never()).repeat().then().toFuture();

    peer.close();

    assertThat(ended)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(AbortedException.class);
    assertThat(session.pushAll(Flux.never()).toFuture()).succeedsWithin(PATIENCE);
  }

  @Test
  void retryAndPublishOnKeepTheOrderAndATimeoutCancelsTheSource() {
    Flux<RespValue> failing =
        Flux.range(0, 100)
            .map(RespValue::integer)
            .concatWith(Mono.error(new IllegalStateException()))
            .publishOn(Schedulers.single());
    session.pushAll(failing).retry(1).onErrorComplete().block(PATIENCE);
    for (int i = 0; i < 200; i++) {
      assertThat(peer.read()).isEqualTo(integer(i % 100));
    }

    AtomicBoolean cancelled = new AtomicBoolean();
    CompletableFuture<Void> subscribed = new CompletableFuture<>();
    session
        .pushAll(
            Flux.<RespValue>never()
                .doOnRequest(n -> subscribed.complete(null))
                .doOnCancel(() -> cancelled.set(true)))
        .timeout(Mono.fromFuture(subscribed), Mono.empty())
        .block(PATIENCE);
    assertThat(cancelled).isTrue();
    assertThat(peer.call("PING").asString()).isEqualTo("PONG");
  }

  /** A timer is the witness, because Netty runs timers, like I/O, only between runs of tasks. */
  @Test
  void aRepeatedStreamLetsTheLoopPollBetweenItsRounds() {
    Queue<String> order = new ConcurrentLinkedQueue<>();
    Mono<RespValue> round =
        Mono.fromSupplier(
            () -> {
              order.add("round");
              session
                  .connection()
                  .channel()
                  .eventLoop()
                  .schedule(() -> order.add("poll"), 0, TimeUnit.SECONDS);
              return ok();
            });

    session
        .pushAll(round.hide())
        .repeat(2)
        .subscribeOn(Schedulers.fromExecutor(session.connection().channel().eventLoop()))
        .blockLast(PATIENCE);

    assertThat(order).startsWith("round", "poll", "round", "poll", "round");
  }

  @Test
  void aValueThatIsQueuedWhenTheClientLeavesIsDiscarded() {
    Queue<RespValue> discarded = new ConcurrentLinkedQueue<>();
    Sinks.Many<RespValue> values = Sinks.many().unicast().onBackpressureBuffer();
    CompletableFuture<Void> ended =
        session.pushAll(values.asFlux()).doOnDiscard(RespValue.class, discarded::add).toFuture();
    values.tryEmitNext(integer(1));
    assertThat(peer.read()).isEqualTo(integer(1));

    session
        .connection()
        .channel()
        .eventLoop()
        .execute(
            () -> {
              values.tryEmitNext(integer(2));
              session.connection().channel().close();
            });

    assertThat(ended).succeedsWithin(PATIENCE);
    await().pollDelay(Duration.ZERO).atMost(PATIENCE).until(() -> !discarded.isEmpty());
    assertThat(discarded).containsExactly(integer(2));
    assertThat(peer.read()).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"OOM", "LATEROOM"})
  void aHandlerThatRunsOutOfMemoryIsAnsweredAndItsConnectionCloses(String command) {
    assertThat(peer.call(command).asString()).contains("failed");
    assertThat(peer.read()).isNull();
    assertThat(served.connect().call("HI")).isEqualTo(ok());
  }

  @Test
  void anErrorThrownByAStreamClosesItsConnection() {
    CompletableFuture<Void> ended =
        session.pushAll(Flux.range(0, 9).map(i -> outOfMemory())).toFuture();

    assertThat(peer.read()).isNull();
    assertThat(ended).succeedsWithin(PATIENCE);
  }

  @Test
  void anErrorThrownByOneCleanUpSkipsNoOther() {
    CompletableFuture<Void> last = new CompletableFuture<>();
    session.pushAll(Flux.<RespValue>never().doOnCancel(() -> outOfMemory())).subscribe();
    session.onReset(() -> outOfMemory());
    session.onReset(() -> last.complete(null));

    peer.close();

    assertThat(last).succeedsWithin(PATIENCE);
  }

  private static RespValue outOfMemory() {
    throw new OutOfMemoryError("on purpose");
  }
}
