package io.reactorrdma.server;

import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.client.resp.CallNotSentException;
import io.reactorrdma.client.resp.ConnectionLostException;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.net.ConnectException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;
import reactor.util.retry.Retry;

/** Instances that come and go, and what a caller is told. */
class ChangingInstancesTest {
  private static final ServiceCall WORK = ServiceCall.of("WORK");

  @RegisterExtension final Ends ends = new Ends();

  private final Sinks.Many<List<String>> listed = Sinks.many().replay().latest();
  private final AtomicInteger runs = new AtomicInteger();

  @Test
  void callsFollowTheListAndOneThatIsRunningOutlivesItsInstancesPlaceInIt() {
    Sinks.One<RespValue> answer = Sinks.one();
    DisposableServer first = serve("first", request -> answer.asMono());
    DisposableServer second = serve("second", request -> Mono.never());
    RespClient client = client(first);
    var running = client.request(WORK).toFuture();
    eventually(() -> assertThat(runs).hasValue(1));

    list(first, second);
    eventually(() -> assertThat(answering(client)).contains("second"));
    listed.tryEmitNext(List.of("not an address", "127.0.0.1:" + second.port()));
    eventually(() -> assertThat(answering(client)).containsOnly("second"));
    answer.tryEmitValue(RespValue.ok());
    assertThat(running).succeedsWithin(PATIENCE).isEqualTo(RespValue.ok());

    list();
    eventually(
        () ->
            assertThatThrownBy(() -> client.request("NAME").block(PATIENCE))
                .isInstanceOf(CallNotSentException.class)
                .hasMessageContaining("no instance is listed"));
    client.dispose();
    eventually(() -> assertThat(listed.currentSubscriberCount()).isZero());
  }

  @Test
  void aSourceOfAddressesThatFailsIsSubscribedToAgain() {
    list(serve("only", request -> Mono.never()));
    AtomicBoolean broken = new AtomicBoolean(true);
    Flux<List<String>> source =
        Flux.defer(
            () -> broken.get() ? Flux.error(new IllegalStateException("down")) : listed.asFlux());
    RespClient client = ends.closeLater(builder().addresses(source).build());

    assertThatThrownBy(() -> client.request("NAME").block(PATIENCE))
        .isInstanceOf(CallNotSentException.class)
        .hasMessageContaining("The source of the addresses failed: down");
    broken.set(false);
    assertThat(client.request("NAME").retryWhen(soon()).block(PATIENCE).asString())
        .isEqualTo("only");
  }

  @Test
  void whenEveryInstanceIsDownACallSaysSoAndDoesNotWaitForItsTimeout() {
    RespClient client = clientOfAStoppedServer();

    for (var call : List.of(client.request(WORK), client.stream(WORK))) {
      assertThatThrownBy(() -> Flux.from(call).blockLast(PATIENCE))
          .isInstanceOf(CallNotSentException.class)
          .hasMessageContaining("WORK did not run: every instance is down")
          .hasCauseInstanceOf(ConnectException.class);
    }
  }

  @Test
  @Tag("full")
  void thatTakesUnderASecond() {
    RespClient client = clientOfAStoppedServer();

    assertThat(
            client.request(WORK).materialize().timed().block(PATIENCE).elapsedSinceSubscription())
        .isLessThan(Duration.ofSeconds(1));
  }

  @Test
  void onlyAnIdempotentCallIsSentAgainWhenItsInstanceIsLost() {
    Function<Request, Mono<RespValue>> dieOnce =
        request -> runs.get() % 2 == 1 ? hangUp(request) : Mono.just(RespValue.ok());
    RespClient client = clientOfBoth(dieOnce);

    assertThat(client.request(WORK.idempotent()).block(PATIENCE)).isEqualTo(RespValue.ok());
    assertThat(runs).hasValue(2);
    assertThatThrownBy(() -> client.request(WORK).block(PATIENCE))
        .hasCauseInstanceOf(ConnectionLostException.class);
    assertThat(runs).hasValue(3);
  }

  @Test
  void retriesEndAndTheCallerHearsThatTheCallMayHaveRun() {
    RespClient client = clientOfBoth(ChangingInstancesTest::hangUp);

    assertThatThrownBy(() -> client.request(WORK.idempotent()).block(PATIENCE))
        .hasCauseInstanceOf(ConnectionLostException.class);
    assertThat(runs.get()).isBetween(2, 3);
  }

  @Test
  void aCallThatHasRunIsNotReportedAsUnsentWhenItsRetryFindsNoInstance() {
    AtomicReference<DisposableServer> server = new AtomicReference<>();
    server.set(
        serve(
            "only",
            request -> {
              server.get().dispose();
              return server.get().onDispose().then(Mono.defer(() -> hangUp(request)));
            }));

    assertThatThrownBy(() -> client(server.get()).request(WORK.idempotent()).block(PATIENCE))
        .hasCauseInstanceOf(ConnectionLostException.class);
  }

  @Test
  void aCallWhoseUploadHasBegunIsNotSentAgain() {
    RespClient client =
        clientOfBoth(request -> request.upload().then(Mono.defer(() -> hangUp(request))));

    assertThatThrownBy(() -> client.request(WORK.idempotent(), Flux.just("a")).block(PATIENCE))
        .hasCauseInstanceOf(ConnectionLostException.class);
    assertThat(runs).hasValue(1);
  }

  @Test
  void aCallThatWasNotRunMovesOnAndOnlyItsOwnRefusalCounts() {
    AtomicReference<RespException> first = new AtomicReference<>();
    RespClient client =
        clientOfBoth(
            request -> {
              RespException busy = request.notRun("BUSY full");
              first.compareAndSet(null, busy);
              return runs.get() == 2
                  ? request.upload().count().map(RespValue::integer)
                  : Mono.error(runs.get() == 3 ? first.get() : busy);
            });

    assertThat(client.request(WORK, Flux.just(1, 2)).block(PATIENCE).asLong()).isEqualTo(2);
    assertThatThrownBy(() -> client.request(WORK).block(PATIENCE))
        .isInstanceOf(RespException.class);
    assertThatThrownBy(() -> client.request(WORK).block(PATIENCE))
        .isInstanceOf(CallNotSentException.class)
        .hasMessage("WORK did not run: BUSY full");
    assertThat(runs).hasValue(6);
  }

  @Test
  @Tag("full")
  void anIdempotentCallLeavesAnInstanceThatHasFallenSilent() {
    RespClient client =
        clientOfBoth(
            request -> {
              if (runs.get() > 1) {
                return Mono.just(RespValue.ok());
              }
              request.session().connection().channel().pipeline().addFirst(new Deaf());
              return Mono.never();
            });

    assertThat(client.request(WORK.idempotent()).block(PATIENCE)).isEqualTo(RespValue.ok());
  }

  @Test
  @Tag("full")
  void anInstanceThatStaysSilentCountsAsDownUntilItSpeaks() {
    Sinks.One<RespValue> late = Sinks.one();
    RespClient client =
        client(
            serve(
                "only",
                request -> {
                  var pipeline = request.session().connection().channel().pipeline();
                  pipeline.addFirst(new Deaf());
                  return late.asMono().doOnNext(reply -> pipeline.removeFirst());
                }));
    var first = client.request(WORK).toFuture();
    eventually(() -> assertThat(runs).hasValue(1));
    Mono<RespValue> brief =
        Mono.defer(
            () ->
                client.request("NAME").contextWrite(Deadline.after(Duration.ofSeconds(2))::addTo));

    eventually(
        () ->
            assertThatThrownBy(() -> brief.block(PATIENCE))
                .isInstanceOf(CallNotSentException.class)
                .hasMessageContaining("every instance is down"));
    late.tryEmitValue(RespValue.ok());
    assertThat(first).succeedsWithin(PATIENCE);
    assertThat(answering(client)).containsOnly("only");
  }

  @Test
  void aDeadlineReplacesTheTimeoutButAnInheritedOneOnlyShortensIt() {
    DisposableServer server =
        serve(
            "only",
            request -> {
              Deadline deadline = Deadline.from(request.context()).orElseThrow();
              assertThat(deadline.isCeiling()).isTrue();
              return Mono.just(RespValue.integer(deadline.remaining().toHours()));
            });
    list(server);
    RespClient client = ends.closeLater(builder().timeout(Duration.ofMinutes(90)).build());
    Mono<Long> hours = client.request(WORK).map(RespValue::asLong);
    Deadline inherited = Deadline.after(Duration.ofMinutes(210)).asCeiling();
    Deadline own = Deadline.after(Duration.ofMinutes(330));

    assertThat(hours.block(PATIENCE)).isEqualTo(1);
    assertThat(hours.contextWrite(own::addTo).block(PATIENCE)).isEqualTo(5);
    assertThat(hours.contextWrite(inherited::addTo).block(PATIENCE)).isEqualTo(1);
    assertThat(hours.contextWrite(own::addTo).contextWrite(inherited::addTo).block(PATIENCE))
        .isEqualTo(3);
  }

  private static final class Deaf extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ReferenceCountUtil.release(message);
    }
  }

  private static Retry soon() {
    return Retry.fixedDelay(Long.MAX_VALUE, Duration.ofMillis(20));
  }

  private static Mono<RespValue> hangUp(Request request) {
    request.session().connection().channel().close();
    return Mono.never();
  }

  private RespClient clientOfAStoppedServer() {
    DisposableServer server = serve("only", ChangingInstancesTest::hangUp);
    RespClient client = client(server);
    assertThat(answering(client)).containsOnly("only");
    server.disposeNow(PATIENCE);
    client.request(WORK).onErrorComplete().block(PATIENCE);
    return client;
  }

  private RespClient clientOfBoth(Function<Request, Mono<RespValue>> work) {
    RespClient client = client(serve("first", work), serve("second", work));
    eventually(() -> assertThat(answering(client)).hasSize(2));
    return client;
  }

  private RespClient client(DisposableServer... servers) {
    list(servers);
    return ends.closeLater(builder().build());
  }

  private RespClient.Builder builder() {
    return RespClient.builder(TcpClient.newConnection())
        .addresses(listed.asFlux())
        .timeout(Duration.ofHours(1));
  }

  private void list(DisposableServer... servers) {
    listed.tryEmitNext(Arrays.stream(servers).map(server -> "127.0.0.1:" + server.port()).toList());
  }

  private static Set<String> answering(RespClient client) {
    return client
        .request("NAME")
        .map(RespValue::asString)
        .repeat(9)
        .collect(Collectors.toSet())
        .block(PATIENCE);
  }

  private DisposableServer serve(String name, Function<Request, Mono<RespValue>> work) {
    RespHandler handler =
        RespHandler.builder()
            .immediate("NAME", 1, request -> RespValue.bulk(name))
            .command(
                "WORK",
                1,
                request -> {
                  runs.incrementAndGet();
                  return work.apply(request);
                })
            .build();
    return ends.closeLater(
        TcpServer.create().host("127.0.0.1").port(0).handle(handler).bindNow(PATIENCE));
  }
}
