package io.reactorrdma.soak;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;

/**
 * Pipelined commands, cancelled ones and pub/sub on a lasting client; clients of one use; and large
 * values in a cache that is full.
 */
final class CacheLoad implements Load {
  private static final int PIPELINE = 16;
  private static final int MAX_LARGE_BYTES = Servers.CACHE_BYTES / 4;
  private static final int LARGE_KEYS = 64;

  private final Servers servers;
  private final RespClient lasting;
  private final RespClient large;
  private long count;

  CacheLoad(Servers servers) {
    this.servers = servers;
    this.lasting = newClient();
    lasting.set("count", 0).block(LIMIT);
    this.large = RespClient.builder(client(servers.evictingCache)).timeout(LIMIT).build();
  }

  private RespClient newClient() {
    return RespClient.builder(client(servers.cache)).timeout(LIMIT).build();
  }

  private RdmaClient client(DisposableServer server) {
    return RdmaClient.create().host(servers.host).port(server.port());
  }

  @Override
  public int round(Random random) {
    lasting.call("ECHO", "nobody waits for this").subscribe(null, failure -> {}).dispose();
    storeAndFetch(lasting, random);
    publishAndHear(random);
    storeLarge(random);
    long next = requireNonNull(lasting.call("INCR", "count").block(LIMIT)).asLong();
    Load.check(next == ++count, "INCR gave " + next + ", not " + count);

    RespClient passing = newClient();
    try {
      storeAndFetch(passing, random);
    } finally {
      passing.dispose();
    }
    return 1;
  }

  private static void storeAndFetch(RespClient client, Random random) {
    List<byte[]> values = Stream.generate(() -> Load.bytes(random, 14)).limit(PIPELINE).toList();
    Flux.range(0, PIPELINE)
        .flatMap(
            i ->
                client
                    .set("key" + i, values.get(i))
                    .then(client.call("GETDEL", "key" + i))
                    .doOnNext(
                        found ->
                            Load.check(Arrays.equals(found.asBytes(), values.get(i)), "GETDEL")))
        .blockLast(LIMIT);
  }

  /** Stores a large string or field, which evicts older ones, and reads it under a new name. */
  private void storeLarge(Random random) {
    byte[] value = new byte[1 + random.nextInt(MAX_LARGE_BYTES)];
    random.nextBytes(value);
    String key = "large" + random.nextInt(LARGE_KEYS);
    boolean inHash = random.nextBoolean();
    RespValue found =
        (inHash ? large.call("HSET", "new", "field", value) : large.call("SET", "new", value))
            .then(large.call("RENAME", "new", key))
            .then(inHash ? large.call("HGET", key, "field") : large.call("GET", key))
            .block(LIMIT);
    Load.check(found != null && Arrays.equals(found.asBytes(), value), "a large value");
  }

  private void publishAndHear(Random random) {
    String topic = "topic" + random.nextLong();
    List<String> sent = random.longs(4).mapToObj(Long::toString).toList();
    Sinks.Empty<Void> subscribed = Sinks.empty();
    Mono<List<String>> heard =
        lasting
            .subscribe(topic, subscribed::tryEmitEmpty)
            .map(message -> message.payload().asString())
            .take(sent.size())
            .collectList();
    Flux<Long> published =
        subscribed
            .asMono()
            .thenMany(Flux.fromIterable(sent).concatMap(m -> lasting.publish(topic, m)));
    Load.check(
        sent.equals(Mono.zip(heard, published.last(), (all, last) -> all).block(LIMIT)),
        "the messages of a subscription");
  }

  @Override
  public void close() {
    lasting.dispose();
    large.dispose();
  }
}
