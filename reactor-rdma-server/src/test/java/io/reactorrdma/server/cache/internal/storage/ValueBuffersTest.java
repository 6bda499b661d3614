package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.nil;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Peer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.Served;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The large strings that the cache keeps in buffers, seen through its commands. */
class ValueBuffersTest {
  private static final int MIB = 1 << 20;
  private static final String VALUE = "0123456789abcdef".repeat(MIB / 16);

  @RegisterExtension final Served served = new Served();
  private Cache cache;
  private Peer peer;

  @AfterEach
  void dispose() {
    cache.dispose();
    assertThat(ValueBuffers.totalBytes()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SET k",
        "GETSET k",
        "SETNX k",
        "SETEX k 99",
        "PSETEX k 99000",
        "MSET k",
        "MSETNX k"
      })
  void aLargeStringIsKeptInABufferAndCounted(String command) {
    start(8 * MIB);
    assertThat(withValue(command).isError()).isFalse();
    assertThat(ValueBuffers.totalBytes()).isEqualTo(MIB);
    assertThat(cache.usedMemoryBytes()).isBetween(MIB + 1L, MIB + 200L);
    assertThat(peer.info("allocator_resident")).isEqualTo(MIB + Chunks.BYTES);
    assertThat(peer.call("GET k")).isEqualTo(bulk(VALUE));
  }

  @Test
  void itIsReadRenamedAndGivenAnExpiryWhereItLies() {
    start(64 * MIB);
    withValue("SET k");
    assertThat(peer.call("STRLEN k")).isEqualTo(integer(MIB));
    for (int length : new int[] {3, 1000, 100_000}) {
      assertThat(peer.call("GETRANGE k 7 " + (6 + length)))
          .isEqualTo(bulk(VALUE.substring(7, 7 + length)));
    }
    assertThat(peer.call("INCR k").isError()).isTrue();
    assertThat(peer.call("GETEX k EX 1000")).isEqualTo(bulk(VALUE));
    String name = "k";
    for (int i = 0; i < 20; i++) {
      String next = "n".repeat(40 * i) + i;
      assertThat(peer.call("RENAME " + name + " " + next)).isEqualTo(ok());
      name = next;
    }
    assertThat(peer.call("PERSIST " + name)).isEqualTo(integer(1));
    assertThat(peer.call("MGET " + name + " k " + name))
        .isEqualTo(array(bulk(VALUE), nil(), bulk(VALUE)));
    assertThat(ValueBuffers.totalBytes()).isEqualTo(MIB);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DEL k",
        "GETDEL k",
        "SET k small",
        "PEXPIRE k 1",
        "FLUSHALL",
        "APPEND k x",
        "RENAME other k"
      })
  void theBufferIsGivenBack(String command) {
    start(8 * MIB);
    peer.call("HSET other f v");
    withValue("SET k");
    assertThat(peer.call(command).isError()).isFalse();
    await().atMost(PATIENCE).until(() -> ValueBuffers.totalBytes() == 0);
  }

  @Test
  void nothingChangesAReplyThatIsOnItsWay() {
    start(8 * MIB);
    withValue("SET k");
    Peer slow = served.connect().send("GET k\n".repeat(24));
    await().atMost(PATIENCE).until(() -> peer.info("keyspace_hits") == 24);
    assertThat(peer.info("client_buffered_bytes")).isGreaterThan(MIB);

    peer.call("SETRANGE k 1 changed");
    peer.call("APPEND k end");
    assertThat(peer.call("GET k")).isEqualTo(bulk("0changed" + VALUE.substring(8) + "end"));
    peer.send(Peer.command("SET", "k", "x".repeat(MIB))).read();
    cache.dispose();
    for (int i = 0; i < 24; i++) {
      assertThat(slow.read()).isEqualTo(bulk(VALUE));
    }
  }

  @Test
  void buffersAreEvictedWithinTheLimit() {
    start(8 * MIB);
    for (int i = 0; i < 20; i++) {
      assertThat(withValue("SET k" + i % 15 + " _ GET").isError()).isFalse();
      assertThat(cache.usedMemoryBytes()).isLessThanOrEqualTo(8 * MIB);
    }
    assertThat(ValueBuffers.totalBytes()).isEqualTo(7 * MIB);
    assertThat(peer.call("DBSIZE")).isEqualTo(integer(7));
  }

  @Test
  void aValueThatOnlyJustFitsStaysInPages() {
    int length = ValueBuffers.MIN_BYTES + 1;
    start(Shard.sizeOf(new byte[1], length));
    String value = VALUE.substring(0, length);
    assertThat(peer.send(Peer.command("SET", "k", value)).read()).isEqualTo(ok());
    assertThat(peer.call("GET k")).isEqualTo(bulk(value));
  }

  @Test
  void pastTheCachesShareValuesGoToPages() {
    start(128 * MIB);
    for (int i = 1; i <= 65; i++) {
      withValue("SET k" + i);
    }
    assertThat(ValueBuffers.totalBytes()).isEqualTo(64 * MIB);
    assertThat(peer.call("GET k65")).isEqualTo(bulk(VALUE));
  }

  @Test
  void theShareCountsWhatAValueLeavesUnusableInItsChunk() {
    start(128 * MIB);
    assertThat(peer.send(Peer.command("SET", "k", VALUE + VALUE + "x")).read()).isEqualTo(ok());
    assertThat(ValueBuffers.totalBytes()).isEqualTo(4 * MIB);
  }

  @Test
  void whenTheAllocatorIsFullValuesGoToPages() {
    start(8 * MIB);
    List<ByteBuf> all = new ArrayList<>();
    try {
      for (ByteBuf buffer; (buffer = PoolAllocator.INSTANCE.tryAllocate(MIB)) != null; ) {
        all.add(buffer);
      }
      assertThat(withValue("SET k")).isEqualTo(ok());
    } finally {
      all.forEach(ByteBuf::release);
    }
    assertThat(ValueBuffers.totalBytes()).isZero();
    assertThat(peer.call("GET k")).isEqualTo(bulk(VALUE));
  }

  private void start(long maxBytes) {
    // Other tests drop their caches, which keep their buffers until they are collected.
    await()
        .pollDelay(Duration.ZERO)
        .atMost(PATIENCE)
        .until(
            () -> {
              if (ValueBuffers.totalBytes() > 0) {
                System.gc();
              }
              return ValueBuffers.totalBytes() == 0;
            });
    cache = Cache.create(maxBytes);
    peer = served.start(RespHandler.builder().include(cache));
  }

  /** Sends a command with the value in place of its underscore, or else at its end. */
  private RespValue withValue(String command) {
    String[] words = (command.contains("_") ? command : command + " _").split(" ");
    Arrays.setAll(words, i -> words[i].equals("_") ? VALUE : words[i]);
    return peer.send(Peer.command(words)).read();
  }
}
