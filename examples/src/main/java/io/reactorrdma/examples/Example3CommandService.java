package io.reactorrdma.examples;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.time.Duration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** Commands of your own, which any Valkey client can call. */
public final class Example3CommandService {
  private Example3CommandService() {}

  public static void main(String[] arguments) {
    // The number counts a command's words, its name included.
    RespHandler handler =
        RespHandler.builder()
            .immediate("GREET", 2, request -> RespValue.bulk("Hello, " + request.string(1)))
            .command("PRICE", 2, request -> lookUpPrice(request.string(1)).map(RespValue::integer))
            .command("COUNTDOWN", 1, Example3CommandService::countDown)
            .build();
    // The same handler can serve a TcpServer too.
    DisposableServer server = RdmaServer.create().port(0).handle(handler).bindNow();

    RespClient client = RespClient.builder(RdmaClient.create().port(server.port())).build();
    client
        .pushes()
        .subscribe(push -> System.out.println("Pushed: " + push.asList().get(1).asLong()));
    Flux.concat(
            client.call("GREET", "world"),
            client.call("PRICE", "tea"),
            client.call("COUNTDOWN"),
            client.call("PRICE", "gold"))
        .map(RespValue::asString)
        .onErrorResume(RespException.class, error -> Mono.just(error.getMessage()))
        .doOnNext(reply -> System.out.println("Reply: " + reply))
        .blockLast();

    client.dispose();
    server.disposeNow();
  }

  /** Stands for a call to a database. A RespException reaches the client as an error reply. */
  private static Mono<Integer> lookUpPrice(String item) {
    return item.equals("tea")
        ? Mono.just(3).delayElement(Duration.ofMillis(10))
        : Mono.error(new RespException("ERR not for sale"));
  }

  private static Mono<RespValue> countDown(Request request) {
    Flux<RespValue> ticks =
        Flux.just(3, 2, 1).map(n -> RespValue.push(RespValue.bulk("tick"), RespValue.integer(n)));
    return request.session().pushAll(ticks).thenReturn(RespValue.simple("LIFTOFF"));
  }
}
