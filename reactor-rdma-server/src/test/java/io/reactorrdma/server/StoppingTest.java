package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.RDMA;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Authority.tls;
import static io.reactorrdma.server.Ends.ECHO;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.Channel;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Child;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

class StoppingTest {
  /** Larger than a window, so that closing too early would cut it short. */
  private static final String ANSWER = "x".repeat(1_000_000);

  /** A timeout that no test waits for, nor for half of. */
  private static final Duration AMPLE = Duration.ofDays(1);

  @RegisterExtension final Ends ends = new Ends();
  private final AtomicInteger started = new AtomicInteger();
  private final CompletableFuture<Void> release = new CompletableFuture<>();

  /** Returns a server that answers each request once {@code release} has ended. */
  static RdmaServer server(String handler, Runnable onStart, Mono<?> release) {
    Mono<String> answer = Mono.fromRunnable(onStart).then(release).thenReturn(ANSWER);
    RdmaServer server = RdmaServer.create().host("127.0.0.1");
    return handler.equals("resp")
        ? server.handle(
            RespHandler.builder().command("ASK", 1, r -> answer.map(RespValue::simple)).build())
        : server.handle(
            (in, out) ->
                out.sendString(
                    in.receive()
                        .asString()
                        .next()
                        .flatMap(r -> answer.map(a -> "+" + a + "\r\n"))));
  }

  /** Sends a request, and gives the number of bytes that come before the connection closes. */
  static CompletableFuture<Integer> ask(Connection connection) {
    connection.outbound().sendString(Mono.just("ASK\r\n")).then().subscribe();
    return connection.inbound().receive().reduce(0, (n, b) -> n + b.readableBytes()).toFuture();
  }

  static void assertAnswered(CompletableFuture<Integer> reply) {
    assertThat(reply).succeedsWithin(PATIENCE).isEqualTo(ANSWER.length() + 3);
  }

  static CompletableFuture<Void> stop(DisposableServer server, Duration timeout) {
    return CompletableFuture.runAsync(
        () -> server.disposeNow(timeout), task -> new Thread(task).start());
  }

  private RdmaServer slow(String handler) {
    return server(handler, started::incrementAndGet, Mono.fromFuture(release, true));
  }

  @ParameterizedTest
  @CsvSource({
    "plain, RDMA, false", "plain, TCP, false", "plain, AUTO, false", "plain, AUTO, true",
    "resp, RDMA, false", "resp, TCP, false", "resp, AUTO, false", "resp, AUTO, true"
  })
  void disposeNowStopsAcceptingThenAnswersThenCloses(
      String handler, TransportMode mode, boolean secure) throws Exception {
    Authority authority = new Authority("ours");
    RdmaServer clear = slow(handler).mode(mode);
    DisposableServer server =
        ends.bind(secure ? clear.secure(tls(authority.server("127.0.0.1"))) : clear);
    List<RdmaClient> clients = new ArrayList<>();
    List<CompletableFuture<Integer>> replies = new ArrayList<>();
    List<Connection> idle = new ArrayList<>();
    for (TransportMode each : mode == AUTO ? List.of(RDMA, TCP) : List.of(mode)) {
      RdmaClient client =
          secure ? client(server, each).secure(tls(authority.client())) : client(server, each);
      clients.add(client);
      idle.add(ends.connect(client));
      Connection busy = ends.connect(client);
      assertThat(TransportKind.of(busy.channel()))
          .isEqualTo(each == TCP ? TransportKind.TCP : TransportKind.SHARED_MEMORY);
      replies.add(ask(busy));
    }
    eventually(() -> assertThat(started).hasValue(replies.size()));

    CompletableFuture<Void> stopped = stop(server, AMPLE);

    server.onDispose().block(PATIENCE);
    for (RdmaClient client : clients) {
      assertThatThrownBy(client::connectNow).hasMessageContaining("refused");
    }
    for (Connection connection : idle) {
      if (handler.equals("resp")) {
        connection.inbound().receive().then().block(PATIENCE);
      } else {
        connection.disposeNow(PATIENCE);
      }
    }
    assertThat(stopped).isNotDone();
    assertThat(replies).noneMatch(CompletableFuture::isDone);
    release.complete(null);
    replies.forEach(StoppingTest::assertAnswered);
    assertThat(stopped).succeedsWithin(PATIENCE);
  }

  @ParameterizedTest
  @CsvSource({"plain, RDMA", "plain, TCP", "resp, RDMA", "resp, TCP"})
  void whatHasNotFinishedInTimeIsResetAndLogged(String handler, TransportMode mode) {
    Queue<String> log = ends.logOf(RdmaServer.class.getName());
    DisposableServer server = ends.bind(slow(handler).mode(mode));
    CompletableFuture<Integer> reply = ask(ends.connect(client(server, mode)));
    eventually(() -> assertThat(started).hasValue(1));

    server.disposeNow(Duration.ofMillis(200));

    assertThat(reply).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("reset");
    assertThat(log).singleElement().asString().contains("had not finished 200 ms after");
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "TCP"})
  void aPeerThatNeverReadsDoesNotHoldUpTheStop(TransportMode mode) {
    Queue<Channel> accepted = new ConcurrentLinkedQueue<>();
    DisposableServer server =
        ends.bind(
            RdmaServer.create()
                .mode(mode)
                .settings(settings -> settings.withCloseTimeout(Duration.ofHours(1)))
                .doOnConnection(connection -> accepted.add(connection.channel()))
                .handle((in, out) -> out.sendString(Flux.just(ANSWER).repeat(50))));
    ends.connect(client(server, mode));
    eventually(() -> assertThat(accepted).singleElement().matches(c -> !c.isWritable()));

    server.disposeNow(Duration.ofMillis(200));

    assertThat(accepted.peek().closeFuture().awaitUninterruptibly(PATIENCE.toMillis())).isTrue();
  }

  /** Starts an upload of which four bytes have arrived. */
  private Connection upload(DisposableServer server, TransportMode mode) {
    Connection connection = ends.connect(client(server, mode));
    connection.outbound().sendString(Mono.just("half")).then().block(PATIENCE);
    eventually(() -> assertThat(started).hasValue(4));
    return connection;
  }

  private DisposableServer counting(TransportMode mode, CompletableFuture<Integer> total) {
    return ends.bind(
        RdmaServer.create()
            .mode(mode)
            .handle(
                (in, out) ->
                    in.receive()
                        .map(bytes -> started.addAndGet(bytes.readableBytes()))
                        .doOnError(total::completeExceptionally)
                        .takeUntil(sum -> sum == 8)
                        .doOnComplete(() -> total.complete(started.get()))
                        .then()));
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "TCP"})
  void anUploadThatPausesDuringTheStopIsLeftToFinish(TransportMode mode) {
    CompletableFuture<Integer> total = new CompletableFuture<>();
    DisposableServer server = counting(mode, total);
    Connection connection = upload(server, mode);

    CompletableFuture<Void> stopped = stop(server, AMPLE);
    Mono.delay(Duration.ofMillis(700)).block();
    connection.outbound().sendString(Mono.just("rest")).then().block(PATIENCE);

    assertThat(total).succeedsWithin(PATIENCE).isEqualTo(8);
    assertThat(stopped).succeedsWithin(PATIENCE);
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "TCP"})
  void anUploadThatOutlastsTheTimeoutFailsAtBothEnds(TransportMode mode) {
    CompletableFuture<Integer> total = new CompletableFuture<>();
    DisposableServer server = counting(mode, total);
    CompletableFuture<Void> input = upload(server, mode).inbound().receive().then().toFuture();

    server.disposeNow(Duration.ofMillis(100));

    assertThat(total)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withMessageContaining("after the server stopped");
    assertThat(input).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("reset");
  }

  @Test
  void endlessStreamsEndWithAnErrorWhileShortOnesAndSlowCommandsFinish() {
    AtomicInteger cancelled = new AtomicInteger();
    Flux<RespValue> endless =
        Flux.<RespValue>never()
            .startWith(RespValue.simple("first"))
            .doOnSubscribe(subscription -> started.incrementAndGet())
            .doOnCancel(cancelled::incrementAndGet);
    Mono<RespValue> ok = Mono.just(RespValue.simple("OK"));
    Sinks.One<RespValue> last = Sinks.one();
    DisposableServer server =
        ends.bind(
            RdmaServer.create()
                .handle(
                    RespHandler.builder()
                        .command("ENDLESS", 1, request -> endless.last())
                        .streaming("ENDLESS", request -> endless)
                        .command("SHORT", 1, request -> ok)
                        .streaming("SHORT", request -> endless.take(1).concatWith(last.asMono()))
                        .command(
                            "PUSH",
                            1,
                            request -> request.session().pushAll(endless.skip(1)).then(ok))
                        .command(
                            "SLOW",
                            1,
                            request -> endless.next().then(Mono.fromFuture(release, true)).then(ok))
                        .build()));
    Supplier<RespClient> client =
        () -> ends.closeLater(RespClient.builder(client(server, RDMA)).timeout(PATIENCE).build());
    List<CompletableFuture<?>> cut =
        List.of(
            client.get().stream("ENDLESS").then().toFuture(),
            client.get().request("ENDLESS").toFuture(),
            client.get().call("ENDLESS").toFuture(),
            client.get().call("PUSH").toFuture());
    CompletableFuture<Long> brief = client.get().stream("SHORT").count().toFuture();
    CompletableFuture<RespValue> slow = client.get().call("SLOW").toFuture();
    eventually(() -> assertThat(started).hasValue(6));

    CompletableFuture<Void> stopped = stop(server, AMPLE);
    server.onDispose().block(PATIENCE);
    last.tryEmitValue(RespValue.simple("last"));

    assertThat(brief).succeedsWithin(PATIENCE).isEqualTo(2L);
    for (CompletableFuture<?> stream : cut) {
      assertThat(stream)
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withMessageContaining("the stream is incomplete");
    }
    eventually(() -> assertThat(cancelled).hasValue(6));
    release.complete(null);
    assertThat(slow).succeedsWithin(PATIENCE).isEqualTo(RespValue.simple("OK"));
    assertThat(stopped).succeedsWithin(PATIENCE);
  }

  @Test
  void aConnectionThatIsStillShakingHandsIsClosed() throws Exception {
    DisposableServer server =
        ends.bind(ECHO.secure(tls(new Authority("ours").server("127.0.0.1"))));
    Connection silent = ends.connect(client(server, RDMA));

    assertThat(stop(server, AMPLE)).succeedsWithin(PATIENCE.dividedBy(2));

    assertThat(silent.inbound().receive().then().toFuture()).succeedsWithin(PATIENCE);
  }

  @Test
  void stoppingOneServerLeavesAnotherWithTheSameHandlerAlone() {
    RdmaServer resp = RdmaServer.create().handle(RespHandler.builder().build());
    DisposableServer first = ends.bind(resp);
    RespClient other = ends.closeLater(RespClient.builder(client(ends.bind(resp), RDMA)).build());
    long id = other.call("CLIENT", "ID").block(PATIENCE).asLong();

    first.disposeNow(AMPLE);

    assertThat(other.call("CLIENT", "ID").block(PATIENCE).asLong()).isEqualTo(id);
  }

  @Test
  void withNoTimeoutItOnlyStopsAccepting() {
    DisposableServer server = ends.bind(ECHO.mode(AUTO));
    Connection connection = ends.connect(client(server, RDMA));

    server.disposeNow();

    assertThatThrownBy(client(server, AUTO)::connectNow).hasMessageContaining("refused");
    assertThat(Ends.echo(connection, "still here").toFuture()).succeedsWithin(PATIENCE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "resp"})
  void sigtermAnswersWhatIsInFlightOnBothTransports(String handler) {
    try (Child child = Child.java(List.of(), StoppingProgram.class, handler)) {
      int port = Integer.parseInt(child.awaitLine("Port ").substring(5));
      RdmaClient client = RdmaClient.create().port(port);
      List<CompletableFuture<Integer>> replies =
          List.of(ask(ends.connect(client)), ask(ends.connect(client.mode(TCP))));
      eventually(() -> assertThat(child.output().lines().filter("Started"::equals)).hasSize(2));

      child.process().destroy();

      replies.forEach(StoppingTest::assertAnswered);
      assertThat(child.awaitExit()).isEqualTo(143);
    }
  }
}
