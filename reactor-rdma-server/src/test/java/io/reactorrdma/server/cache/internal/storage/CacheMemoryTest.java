package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Peer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.Served;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Sinks;

/** How much memory the cache holds, and when it gives that back. */
class CacheMemoryTest {
  private static final int MAX_BYTES = 8 << 20;

  /** What a cache of one shard may hold beyond {@code used_memory}, once it is at rest. */
  private static final long SLACK_BYTES = Slots.MAX_WASTE_BYTES + (Chunks.KEPT + 1L) * Chunks.BYTES;

  @RegisterExtension final Served served = new Served();
  private Cache cache = Cache.create(MAX_BYTES);

  @AfterEach
  void dispose() {
    cache.dispose();
  }

  @Test
  void aSmallKeyTakesSixtyBytesAndUsedMemorySaysSo() {
    Peer peer = start();
    send(peer, 50_000, i -> Peer.command("SET", "key:%012d".formatted(i), "v".repeat(24)));
    assertThat(peer.info("used_memory") / 50_000).isEqualTo(60);
    assertThat(peer.info("allocator_resident") - peer.info("used_memory"))
        .isBetween(0L, (long) Chunks.BYTES);
  }

  @ParameterizedTest
  @ValueSource(strings = {"SET k%d %s", "HSET h%d f %s"})
  void memoryIsNotStrandedWhenTheSizeOfValuesShifts(String command) {
    Peer peer = start();
    AtomicInteger keys = new AtomicInteger();
    for (int size : new int[] {300, 30_000, 1000, 3000, 600}) {
      String value = "v".repeat(size);
      send(peer, MAX_BYTES / size, i -> command.formatted(keys.getAndIncrement(), value) + "\n");
      assertThat(cache.usedMemoryBytes()).isBetween(MAX_BYTES - 32_000L, (long) MAX_BYTES);
      assertThat(peer.info("allocator_resident")).isLessThan(MAX_BYTES + SLACK_BYTES);
    }
  }

  @Test
  void memoryReturnsAfterScatteredDeletesAndAfterFlushall() {
    Peer peer = start();
    send(peer, 7000, i -> "SET k" + i + " " + "v".repeat(1000) + "\n");
    send(peer, 7000, i -> (i % 7 == 0 ? "EXISTS k" : "DEL k") + i + "\n");
    assertThat(cache.usedMemoryBytes()).isBetween(1_000_000L, 1_100_000L);
    await().atMost(PATIENCE).until(() -> peer.info("allocator_resident") < 1_100_000 + SLACK_BYTES);

    peer.call("FLUSHALL");
    assertThat(cache.usedMemoryBytes()).isZero();
    await()
        .atMost(PATIENCE)
        .until(() -> peer.info("allocator_resident") <= (long) Chunks.KEPT * Chunks.BYTES);
  }

  @Test
  void aValueAsLargeAsTheCacheIsMadeAndRenamedWithNoMoreMemory() {
    Peer peer = start();
    send(peer, 8000, i -> "SET k" + i + " " + "v".repeat(1000) + "\n");
    assertThat(peer.call("SETRANGE big 8000000 end")).isEqualTo(integer(8_000_003));
    RespValue keys = peer.call("DBSIZE");
    assertThat(peer.call("RENAME big moved")).isEqualTo(ok());

    assertThat(peer.info("allocator_resident")).isLessThan(MAX_BYTES + SLACK_BYTES);
    assertThat(peer.call("DBSIZE")).isEqualTo(keys);
    assertThat(peer.call("GET moved")).isEqualTo(bulk("\0".repeat(8_000_000) + "end"));
  }

  @Test
  void aHashAsLargeAsTheCacheIsRenamedWithNoMoreMemory() {
    Peer peer = start();
    send(peer, 7500, i -> "HSET big f" + i + " " + "v".repeat(990) + i + "\n");
    assertThat(peer.call("RENAME big moved")).isEqualTo(ok());
    assertThat(peer.info("allocator_resident")).isLessThan(MAX_BYTES + SLACK_BYTES);
    assertThat(peer.call("HGETALL moved").asMap())
        .hasSize(7500)
        .allSatisfy((field, value) -> assertThat(value.asString()).endsWith(field.substring(1)));
  }

  @Test
  void largeWritesFromSeveralLoopsAllSucceedWithinTheLimit() {
    Peer peer = start();
    List<CompletableFuture<Void>> writers =
        IntStream.range(0, 3)
            .mapToObj(
                id ->
                    CompletableFuture.runAsync(
                        () ->
                            send(
                                served.connect(),
                                30,
                                i -> "SETRANGE k%d-%d %d x\n".formatted(id, i, id * 3_500_000)),
                        task -> new Thread(task).start()))
            .toList();
    writers.forEach(CompletableFuture::join);
    assertThat(cache.usedMemoryBytes()).isLessThanOrEqualTo(MAX_BYTES);
    assertThat(peer.info("allocator_resident")).isLessThan(MAX_BYTES + 2 * SLACK_BYTES);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 140, 1000})
  void aTinyCacheKeepsWhatFits(int maxBytes) {
    cache = Cache.create(maxBytes);
    Peer peer = start();
    for (int i = 0; i < 100; i++) {
      assertThat(peer.call("SET k" + i + " value EX 1000").isError()).isEqualTo(maxBytes == 1);
      assertThat(peer.call("GET k" + i).isNil()).isEqualTo(maxBytes == 1);
      assertThat(cache.usedMemoryBytes()).isLessThanOrEqualTo(maxBytes);
    }
  }

  @Test
  void repliesThatWaitBehindASlowCommandKeepTheirOwnBytes() {
    Sinks.One<RespValue> gate = Sinks.one();
    Peer peer =
        served.start(
            RespHandler.builder().include(cache).concurrent("SLOW", 1, request -> gate.asMono()));
    peer.call("MSET a 1 b 2");
    peer.send("GET a\nSLOW\nGET b\nGET a\nGETSET b 3\nGET b\n");
    assertThat(peer.read()).isEqualTo(bulk("1"));
    gate.tryEmitValue(ok());
    assertThat(IntStream.range(0, 5).mapToObj(i -> peer.read().asString()))
        .containsExactly("OK", "2", "1", "2", "3");
  }

  @Test
  void disposingUnderLoadFreesEverythingAndLaterCommandsGetAnError() {
    Peer peer = start();
    Peer writer = served.connect();
    CompletableFuture<RespValue> lastReply =
        CompletableFuture.supplyAsync(
            () -> {
              RespValue reply = ok();
              for (int i = 0; !reply.isError(); i++) {
                reply = writer.call("SETRANGE k" + i % 50 + " " + i % 7 * 100_000 + " x");
              }
              return reply;
            },
            task -> new Thread(task).start());
    await().atMost(PATIENCE).until(() -> peer.info("evicted_keys") > 0);

    cache.dispose();
    assertThat(cache.isDisposed()).isTrue();
    assertThat(lastReply.join().asString()).isEqualTo("ERR the cache has been disposed of");
    assertThat(peer.call("KEYS *").asList()).isEmpty();
    assertThat(peer.call("FLUSHALL")).isEqualTo(ok());
    assertThat(cache.usedMemoryBytes()).isZero();
    await().atMost(PATIENCE).until(() -> peer.info("allocator_resident") == 0);
  }

  @Test
  void anErrorInTheMiddleOfAChangeDropsTheKeysThatItMayHaveDamaged() {
    Keyspace keys = new Keyspace(MAX_BYTES, new Chunks(0));
    assertThatExceptionOfType(OutOfMemoryError.class)
        .isThrownBy(
            () ->
                keys.lockingAll(
                    shard -> {
                      shard.add(Records.STRING, new byte[1], 0, 100, Records.NEVER);
                      throw new OutOfMemoryError("before the value is written");
                    }));
    assertThat(keys.sum(shard -> shard.table.size())).isZero();
    assertThat(keys.budget.usedBytes()).isZero();
    keys.disposer().run();
  }

  private Peer start() {
    return served.start(RespHandler.builder().include(cache));
  }

  private static void send(Peer peer, int count, IntFunction<String> command) {
    peer.send(String.join("", IntStream.range(0, count).mapToObj(command).toList()));
    for (int i = 0; i < count; i++) {
      assertThat(peer.read().isError()).isFalse();
    }
  }
}
