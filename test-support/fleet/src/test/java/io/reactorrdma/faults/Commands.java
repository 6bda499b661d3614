package io.reactorrdma.faults;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** One RESP client with default settings, which outlives every fault and checks every reply. */
final class Commands {
  final AtomicLong answered = new AtomicLong();
  final AtomicLong subscribed = new AtomicLong();
  volatile boolean paused;

  void start(String host, int port) {
    RespClient client = RespClient.builder(RdmaClient.create().host(host).port(port)).build();
    // Loading classes can make the first connection time out. After that the client is on its own.
    client
        .subscribe("news", subscribed::incrementAndGet)
        .retryWhen(Retry.max(10).filter(failure -> subscribed.get() == 0))
        .subscribe();
    Flux.interval(Duration.ofMillis(100))
        .onBackpressureDrop()
        .filter(tick -> !paused)
        .concatMap(tick -> setAndGet(client, tick).onErrorComplete(), 0)
        .subscribe();
  }

  private Mono<String> setAndGet(RespClient client, long tick) {
    String value = (tick + ",").repeat(1 + (int) (tick * 37 % 2000));
    return client
        .set("key", value)
        .then(client.get("key"))
        .doOnNext(
            found -> {
              if (found.equals(value)) {
                answered.incrementAndGet();
              } else {
                System.out.println(Node.WRONG + " reply " + tick);
              }
            });
  }
}
