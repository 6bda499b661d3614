package io.reactorrdma.server.cache;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.internal.commands.PubSub;
import io.reactorrdma.server.resp.Peer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.Served;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Time, memory and threads. What each command answers is compared with Valkey elsewhere. */
class CacheTest {
  @RegisterExtension final Served served = new Served();
  private Cache cache = Cache.create();

  @Test
  void commandsAreAtomicAcrossEventLoops() {
    Peer peer = start();
    peer.call("MSET a 0 b 0 c 0");
    List<CompletableFuture<Void>> writers = new ArrayList<>();
    for (String order :
        List.of("a %1$d b %1$d c %1$d", "c %1$d b %1$d a %1$d", "b %1$d a %1$d c %1$d")) {
      Peer writer = served.connect();
      IntFunction<String> step =
          i -> List.of("MSET " + order.formatted(i), "INCR n", "HINCRBY h f 1").get(i % 3);
      writers.add(
          CompletableFuture.runAsync(
              () -> pipeline(writer, 6000, step), task -> new Thread(task).start()));
    }
    do {
      for (RespValue reply : pipeline(peer, 100, i -> "MGET a b c")) {
        assertThat(reply.asList()).containsOnly(reply.asList().get(0));
      }
    } while (!writers.stream().allMatch(CompletableFuture::isDone));
    assertThat(List.of(peer.call("GET n"), peer.call("HGET h f"))).containsOnly(bulk("6000"));
  }

  @Test
  void aFullCacheEvictsColdKeysAndKeepsHotOnes() {
    cache = Cache.create(200_000);
    Peer peer = start();
    peer.call("SET hot 1");
    pipeline(peer, 10_000, i -> i % 2 == 0 ? "GET hot" : "SET k" + i + " " + "v".repeat(100));
    assertThat(cache.usedMemoryBytes()).isBetween(190_000L, 200_000L);
    assertThat(peer.call("EXISTS hot k9999")).isEqualTo(integer(2));
    assertThat(peer.info("evicted_keys") + peer.call("DBSIZE").asLong()).isEqualTo(5001);
  }

  @Test
  void whatCannotFitIsRefusedAndEvictsNothing() {
    cache = Cache.create(10_000);
    Peer peer = start();
    String large = "v".repeat(10_000);
    peer.call("SET k old");
    peer.call("HSET h f old");
    for (String command :
        List.of(
            "SET k " + large,
            "APPEND k " + large,
            "SETRANGE k 500000000 x",
            "MSET k new b " + large,
            "HSET h f new g " + large,
            "RENAME k " + large)) {
      assertThat(peer.call(command).asString()).startsWith("OOM ").contains("maxmemory");
    }
    assertThat(List.of(peer.call("GET k"), peer.call("HGET h f"))).containsOnly(bulk("old"));
  }

  @Test
  void everyByteThatIsCountedIsGivenBack() {
    Peer peer = start();
    List<String> commands =
        List.of(
            "SET a%d value EX 1000",
            "APPEND a%d more",
            "MGET a%d",
            "RENAME a%d b",
            "HSET h%d f 1 g 2",
            "HDEL h%d f",
            "HINCRBY h%d g 100000",
            "SET h%d text",
            "SELECT %d",
            "SETRANGE c%d 99 x",
            "DEL h%d");
    pipeline(peer, 2000, i -> commands.get(i % commands.size()).formatted(i % 4));
    assertThat(cache.usedMemoryBytes()).isPositive();
    pipeline(peer, 8, i -> i % 2 == 0 ? "SELECT " + i / 2 : "FLUSHDB");
    assertThat(cache.usedMemoryBytes()).isZero();
    assertThat(peer.call("INFO keyspace")).isEqualTo(bulk("# Keyspace\r\n"));
  }

  @Test
  void expiredKeysGoEvenIfNobodyAsksForThem() {
    Peer peer = start();
    peer.call("SET lasting 1 EX 10000");
    pipeline(peer, 2000, i -> "SET k" + i + " v PX 20");
    await().atMost(PATIENCE).until(() -> peer.call("DBSIZE").equals(integer(1)));
    assertThat(peer.call("PTTL lasting").asLong()).isBetween(9_000_000L, 10_000_000L);
  }

  @Test
  void anExpiredKeyIsNeverRead() {
    Peer peer = start();
    long expiresAtMs = System.currentTimeMillis() + 20;
    peer.call("SET k v PXAT " + expiresAtMs);
    while (System.currentTimeMillis() <= expiresAtMs) {
      Thread.onSpinWait();
    }
    assertThat(peer.call("KEYS *").asList()).isEmpty();
    assertThat(peer.call("GET k").isNil()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"SET %s v, DEL %s, SCAN %s", "HSET h %s v, HDEL h %s, HSCAN h %s NOVALUES"})
  void aScanMeetsEachLastingKeyOnceWhileTheTableGrowsAndShrinks(
      String add, String remove, String scan) {
    Peer peer = start();
    pipeline(peer, 300, i -> add.formatted("keep" + i));
    List<String> seen = new ArrayList<>();
    String cursor = "0";
    int rounds = 0;
    do {
      List<RespValue> reply = peer.call(scan.formatted(cursor) + " MATCH keep* COUNT 100").asList();
      cursor = reply.get(0).asString();
      reply.get(1).asList().forEach(key -> seen.add(key.asString()));
      String churn = rounds++ % 2 == 0 ? add : remove;
      pipeline(peer, 4000, i -> churn.formatted("churn" + i));
    } while (!cursor.equals("0"));
    assertThat(rounds).isGreaterThan(2);
    assertThat(seen).hasSize(300).doesNotHaveDuplicates();
  }

  @Test
  void randomFieldsAreDistinctUnlessTheCountIsNegative() {
    Peer peer = start();
    peer.call("HSET h a 1 b 2 c 3");
    assertThat(peer.call("HRANDFIELD h 2").asList()).hasSize(2).doesNotHaveDuplicates();
    assertThat(peer.call("HRANDFIELD h -300").asList())
        .hasSize(300)
        .containsOnly(bulk("a"), bulk("b"), bulk("c"));
    assertThat(peer.call("HRANDFIELD h -9000000000").asString()).contains("out of range");
  }

  @Test
  void noMessageComesBeforeItsSubscriptionOrAfterIt() {
    Peer subscriber = start();
    Peer publisher = served.connect();
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> publishing =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                pipeline(publisher, 20, i -> "PUBLISH news x");
              }
            });
    try {
      for (int round = 0; round < 200; round++) {
        assertThat(subscriber.call("SUBSCRIBE news").asList()).startsWith(bulk("subscribe"));
        assertThat(subscriber.read().asList()).startsWith(bulk("message"));
        RespValue next = subscriber.call("UNSUBSCRIBE");
        while (next.asList().get(0).equals(bulk("message"))) {
          next = subscriber.read();
        }
        assertThat(subscriber.call("SET k v")).isEqualTo(ok());
      }
    } finally {
      done.set(true);
      publishing.join();
    }
  }

  @Test
  void aSubscriberThatLeavesIsForgotten() {
    Peer peer = start();
    try (Peer subscriber = served.connect()) {
      subscriber.call("PSUBSCRIBE n*");
      assertThat(peer.call("PUBLISH news x")).isEqualTo(integer(1));
    }
    await().atMost(PATIENCE).until(() -> peer.call("PUBSUB NUMPAT").equals(integer(0)));
  }

  @Test
  void subscriptionsAndPatternsAreBounded() {
    Peer peer = served.start(RespHandler.builder().include(new PubSub(8000)));
    assertThat(peer.call("SUBSCRIBE a b c d e").asString())
        .startsWith("OOM too many subscriptions");
    assertThat(peer.call("PSUBSCRIBE " + "*".repeat(1025)).asString())
        .contains("limit of 1024 bytes");
    assertThat(peer.call("PUBLISH a x")).isEqualTo(integer(0));
  }

  @Test
  void aSizeThatTheHeapCannotHoldIsRefusedWithTheFix() {
    assertThat(cache.maxMemoryBytes()).isEqualTo(Runtime.getRuntime().maxMemory() / 4);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Cache.create(Runtime.getRuntime().maxMemory()))
        .withMessageContaining("-Xmx");
  }

  private Peer start() {
    return served.start(RespHandler.builder().include(cache));
  }

  private static List<RespValue> pipeline(Peer peer, int count, IntFunction<String> line) {
    peer.send(IntStream.range(0, count).mapToObj(line).collect(Collectors.joining("\n", "", "\n")));
    return IntStream.range(0, count).mapToObj(i -> peer.read()).toList();
  }
}
