package io.reactorrdma.compatibility.peer;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** RESP commands between the peers. */
final class Commands {
  private static final int CLIENTS = 4;

  private Commands() {}

  /** Returns a cache, with a command that checks a value on the server's side. */
  static RespHandler handler() {
    return RespHandler.builder()
        .include(Cache.create())
        .immediate(
            "CHECK",
            3,
            request -> RespValue.integer(Payload.check((int) request.integer(1), request.bytes(2))))
        .build();
  }

  static RespClient client(RdmaClient transport) {
    return RespClient.builder(transport).timeout(Duration.ofMinutes(4)).build();
  }

  /**
   * Sends a value of each size, and returns the sizes that the server and this end found intact.
   */
  static String values(RdmaClient transport, List<String> sizes) {
    RespClient client = client(transport);
    try {
      List<String> intact = new ArrayList<>();
      for (String text : sizes) {
        int size = Integer.parseInt(text);
        byte[] value = Payload.of(size, size);
        long there = reply(client.call("CHECK", size, value)).asLong();
        byte[] back = reply(client.set("value", value).then(client.call("GET", "value"))).asBytes();
        intact.add(there + "/" + Payload.check(size, back));
      }
      return client.transport().orElseThrow() + " " + String.join(" ", intact);
    } finally {
      client.dispose();
    }
  }

  /** Has several connections count, one round trip at a time, and returns their last counts. */
  static String count(RdmaClient transport, int roundTrips) {
    return Flux.range(0, CLIENTS)
        .flatMap(
            key ->
                Mono.using(
                    () -> client(transport),
                    client ->
                        Flux.range(0, roundTrips)
                            .concatMap(step -> client.call("INCR", "count:" + key))
                            .last(),
                    RespClient::dispose))
        .map(RespValue::asLong)
        .collectList()
        .blockOptional()
        .orElseThrow()
        .toString();
  }

  static RespValue reply(Mono<RespValue> call) {
    return call.blockOptional().orElseThrow();
  }
}
