package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.reactorrdma.client.resp.CallInterceptor;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RequestInterceptor;
import io.reactorrdma.server.resp.RespHandler;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class InterceptorsTest {
  private static final ServiceCall WHO = ServiceCall.of("WHO");

  @RegisterExtension final Ends ends = new Ends();

  private final Queue<String> events = new ConcurrentLinkedQueue<>();
  private final RespHandler.Builder server =
      RespHandler.builder()
          .command("WHO", 1, request -> who().next())
          .streaming("WHO", request -> who().repeat(1));

  private static Flux<RespValue> who() {
    return Flux.deferContextual(
        context ->
            Flux.just(
                RespValue.bulk(
                    context.getOrDefault("user", "nobody")
                        + "/"
                        + Request.from(context).orElseThrow().header("trail"))));
  }

  @Test
  void theyRunInOrderAroundCallsAndStreamsAndSeeTheirCompletion() {
    server.interceptor(atServer("c")).interceptor(atServer("d"));
    RespClient client = client(atClient("a"), atClient("b"));

    assertThat(client.request(WHO).block(PATIENCE).asString()).isEqualTo("nobody/ab");
    assertThat(events).containsExactly("a", "b", "c", "d", "/d", "/c", "/b", "/a");
    events.clear();
    assertThat(client.stream(WHO).count().block(PATIENCE)).isEqualTo(2);
    assertThat(events).containsExactly("a", "b", "c", "d", "/d", "/c", "/b", "/a");
  }

  @Test
  void oneThatWaitsOnAnotherThreadWritesTheContextOfAHandlerThatRunsOnTheLoop() {
    server
        .immediate(
            "WHERE",
            1,
            request ->
                RespValue.bulk(
                    request.context().get("user")
                        + " "
                        + request.session().connection().channel().eventLoop().inEventLoop()))
        .interceptor(
            (request, next) ->
                Mono.justOrEmpty(request.header("token"))
                    .publishOn(Schedulers.single())
                    .switchIfEmpty(Mono.error(new RespException("NOAUTH no token")))
                    .flatMapMany(token -> next.contextWrite(c -> c.put("user", token))));
    RespClient client = client();
    var asAnn = ServiceCall.with(call -> call.header("token", "ann"));

    assertThat(client.request("WHERE").contextWrite(asAnn).block(PATIENCE).asString())
        .isEqualTo("ann true");
    assertThat(client.stream(WHO).contextWrite(asAnn).blockLast(PATIENCE).asString())
        .isEqualTo("ann/null");
    for (var refused : List.of(client.request(WHO), client.stream(WHO), client.call("WHO"))) {
      assertThatThrownBy(() -> Flux.from(refused).blockLast(PATIENCE))
          .isInstanceOf(RespException.class)
          .hasMessage("NOAUTH no token");
    }
    assertThat(client.call("PING").block(PATIENCE).asString()).isEqualTo("PONG");
  }

  @Test
  void oneAtTheClientMaySendTheCallAgainOrAnswerInItsPlace() {
    AtomicInteger attempts = new AtomicInteger();
    server.interceptor(
        (request, next) -> {
          if (attempts.incrementAndGet() < 3) {
            throw new RespException("TRYAGAIN");
          }
          return next;
        });
    RespClient client =
        client(
            (call, next) ->
                call.command().equals("WHO")
                    ? next.apply(call).retry(2)
                    : Mono.just(RespValue.ok()));

    assertThat(client.request(WHO).block(PATIENCE).asString()).isEqualTo("nobody/null");
    assertThat(client.request("OTHER").block(PATIENCE)).isEqualTo(RespValue.ok());
    assertThat(attempts).hasValue(3);
  }

  @Test
  void headersHaveALimitInEachDirection() {
    server.interceptor(
        (request, next) -> {
          request.replyHeader("copy", request.header("trail"));
          return next;
        });
    String most = "x".repeat(16 * 1024 - "trail".length());
    ServiceCall full =
        WHO.header("trail", most).onReplyHeaders(headers -> events.add(headers.get("copy")));

    assertThat(client().request(full).block(PATIENCE).asString()).endsWith(most);
    assertThat(events).containsExactly(most);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> full.header("a", ""))
        .withMessageContaining("16384 bytes");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> Flux.range(0, 33).reduce(WHO, (call, i) -> call.header("h" + i, "")).block())
        .withMessageContaining("at most 32 headers");
  }

  @Test
  void aSecondWordMayBeAConnectionCommandsNameAndBothEndsTagItByServiceAndMethod() {
    SimpleMeterRegistry meters = new SimpleMeterRegistry();
    for (String method : List.of("watch", "select", "reset")) {
      server
          .immediate("ORDERS " + method, 2, request -> RespValue.bulk(request.method()))
          .named("ORDERS " + method, "Orders", method);
    }
    RespHandler handler = server.metrics(meters).build();
    RespClient client =
        ends.closeLater(RespClient.builder(handler.inProcess()).metrics(meters).build());

    for (String method : List.of("watch", "select", "reset")) {
      ServiceCall call = ServiceCall.of("ORDERS " + method).named("Orders", method);
      assertThat(client.request(call).block(PATIENCE).asString()).isEqualTo(method);
      for (String end : List.of("client", "server")) {
        assertThat(
                meters
                    .get("reactor.rdma." + end + ".commands")
                    .tags("service", "Orders", "method", method, "command", "orders|" + method)
                    .timer()
                    .count())
            .isOne();
      }
    }
    assertThatIllegalArgumentException().isThrownBy(() -> ServiceCall.of("SELECT"));
  }

  private RespClient client(CallInterceptor... interceptors) {
    RespClient.Builder builder = RespClient.builder(server.build().inProcess());
    List.of(interceptors).forEach(builder::interceptor);
    return ends.closeLater(builder.build());
  }

  private CallInterceptor atClient(String name) {
    return (call, next) -> {
      events.add(name);
      return next.apply(call.header("trail", call.headers().getOrDefault("trail", "") + name))
          .doOnComplete(() -> events.add("/" + name));
    };
  }

  private RequestInterceptor atServer(String name) {
    return (request, next) -> {
      events.add(name);
      return next.doOnComplete(() -> events.add("/" + name));
    };
  }
}
