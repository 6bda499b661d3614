package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.api.Blocking;
import io.reactorrdma.api.Idempotent;
import io.reactorrdma.api.RespName;
import io.reactorrdma.api.RespService;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An identity that interceptors carry to each kind of method, and on through its own calls. */
class HeadersTest {
  private static final String USER = "user";
  private static final ThreadLocal<String> LOCAL = new ThreadLocal<>();

  @RegisterExtension final Ends ends = new Ends();

  private final List<ServiceCall> sent = new CopyOnWriteArrayList<>();
  private final List<String> served = new CopyOnWriteArrayList<>();
  private RespClient client;
  private Desk desk;

  @RespService("front")
  interface Desk {
    @Idempotent
    @RespName("who")
    Mono<String> reactive();

    String plain();

    @Blocking
    String blocking();

    CompletableFuture<String> future();

    Flux<String> stream();
  }

  private final class Clerk implements Desk {
    @Override
    public Mono<String> reactive() {
      String local = LOCAL.get();
      return Mono.deferContextual(context -> Mono.just(context.get(USER) + "/" + local));
    }

    @Override
    public String plain() {
      return Request.current().orElseThrow().header(USER) + "/" + LOCAL.get();
    }

    @Override
    public String blocking() {
      Request.current().orElseThrow().replyHeader("note", "waited");
      return plain() + " " + desk.plain() + " " + desk.stream().blockLast();
    }

    @Override
    public CompletableFuture<String> future() {
      return desk.reactive().toFuture();
    }

    @Override
    public Flux<String> stream() {
      return desk.reactive().flux();
    }
  }

  @BeforeEach
  void start() {
    RespServices services =
        RespServices.create()
            .threadScope(
                context -> {
                  LOCAL.set(context.get(USER));
                  return LOCAL::remove;
                });
    RespHandler.Builder handler =
        RespHandler.builder()
            .include(services.serve(Desk.class, new Clerk()))
            .interceptor(
                (request, next) -> {
                  served.add(request.service() + "." + request.method() + " " + LOCAL.get());
                  String user = request.header(USER);
                  return user == null
                      ? Mono.error(new RespException("NOAUTH who are you"))
                      : next.contextWrite(context -> context.put(USER, user));
                });
    RespClient.Builder builder =
        RespClient.builder(
                RdmaClient.create().port(ends.serve(RdmaServer.create(), handler).port()))
            .timeout(PATIENCE)
            .interceptor(
                (call, next) ->
                    Flux.deferContextual(
                        context -> {
                          sent.add(call);
                          String user = context.getOrDefault(USER, null);
                          return next.apply(user == null ? call : call.header(USER, user));
                        }));
    client = ends.connect(builder);
    desk = services.client(Desk.class, client);
  }

  private String callAs(String user, Flux<String> call) {
    return call.contextWrite(context -> context.put(USER, user)).blockLast(PATIENCE);
  }

  /** The same methods, for a caller that has a context. */
  @RespService("front")
  interface Reactively {
    Mono<String> plain();

    Mono<String> blocking();

    Mono<String> future();
  }

  @Test
  void methodsWithNoContextHaveItOnTheirThread() {
    Reactively caller = RespServices.create().client(Reactively.class, client);
    List<String> notes = new CopyOnWriteArrayList<>();
    Mono<String> blocking =
        caller
            .blocking()
            .contextWrite(
                ServiceCall.with(call -> call.onReplyHeaders(all -> notes.add(all.get("note")))));

    assertThat(callAs("ann", caller.plain().flux())).isEqualTo("ann/ann");
    assertThat(callAs("bob", blocking.flux())).isEqualTo("bob/bob bob/bob bob/bob");
    assertThatThrownBy(() -> callAs("cat", caller.future().flux()))
        .as("an event loop, which calls share, lends no identity")
        .hasMessage("NOAUTH who are you");
    assertThat(notes).containsExactly("waited");
  }

  @Test
  void bothEndsKnowACallsServiceAndMethod() {
    callAs("ann", desk.stream());

    assertThat(sent)
        .map(call -> call.service() + "." + call.method() + " " + call.isIdempotent())
        .containsExactly("front.stream false", "front.who true");
    assertThat(served).containsExactly("front.stream null", "front.who null");
  }

  @Test
  void reactiveMethodsGetTheIdentityAndPassItOn() {
    assertThat(callAs("ann", desk.reactive().flux())).isEqualTo("ann/ann");
    assertThat(callAs("bob", desk.stream())).isEqualTo("bob/bob");
    assertThatThrownBy(desk::plain).hasMessage("NOAUTH who are you");
    assertThat(served).as("no scope outlives its method").allMatch(each -> each.endsWith(" null"));
  }
}
