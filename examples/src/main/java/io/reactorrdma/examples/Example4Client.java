package io.reactorrdma.examples;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import java.time.Duration;
import reactor.core.publisher.Flux;
import reactor.netty.DisposableServer;

/** The client: logging in, commands, pipelining and pub/sub. It works the same with Valkey. */
public final class Example4Client {
  private Example4Client() {}

  public static void main(String[] arguments) {
    RespHandler cache =
        RespHandler.builder()
            .include(Cache.create())
            .authenticator(Authenticator.password("example"))
            .build();
    DisposableServer server = RdmaServer.create().port(0).handle(cache).bindNow();

    RespClient client =
        RespClient.builder(RdmaClient.create().port(server.port()))
            .password("example")
            .timeout(Duration.ofSeconds(20))
            .build();

    System.out.println(
        "Value: " + client.set("greeting", "hello").then(client.get("greeting")).block());

    // Commands that are in flight together share one connection, and leave in batches.
    Long visits =
        Flux.range(0, 1000)
            .flatMap(i -> client.call("INCR", "visits"))
            .map(RespValue::asLong)
            .reduce(Math::max)
            .block();
    System.out.println("Visits: " + visits);

    // A message reaches only those who are subscribed already, so publish once that is confirmed.
    String news =
        client
            .subscribe("news", () -> client.publish("news", "it works").subscribe())
            .map(message -> message.payload().asString())
            .blockFirst();
    System.out.println("News: " + news);

    client.dispose();
    server.disposeNow();
  }
}
