package io.reactorrdma.examples;

import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.TransportKind;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

/** Reactor Netty's own HTTP server and client move to RDMA with one call each, {@code runOn}. */
public final class Example8Http {
  private Example8Http() {}

  public static void main(String[] arguments) {
    RdmaLoopResources rdma = RdmaLoopResources.create();

    DisposableServer server =
        HttpServer.create()
            .runOn(rdma)
            .host("127.0.0.1")
            .route(routes -> routes.get("/", (in, out) -> out.sendString(Mono.just("Hello"))))
            .bindNow();

    String reply =
        HttpClient.create()
            .runOn(rdma)
            .doOnConnected(c -> System.out.println("Over " + TransportKind.of(c.channel())))
            .get()
            .uri("http://127.0.0.1:" + server.port() + "/")
            .responseSingle((response, body) -> body.asString())
            .block();
    System.out.println(reply);

    server.disposeNow();
  }
}
