package io.reactorrdma.cli.serve;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.netty.tcp.TcpClient;

/** With the largest {@code --maxmemory} that its heap permits, {@code serve} evicts and lives. */
class MaxMemoryTest {
  private static final String G1 = "-XX:+UseG1GC";

  private ServerProcess server;
  private RespClient client;

  @AfterEach
  void stop() {
    try (ServerProcess stopping = server) {
      client.dispose();
      assertThat(stopping.child().output()).doesNotContain("OutOfMemoryError", "has run out");
      assertThat(stopping.child().process().isAlive()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("full")
  void valuesOfHalfARegionAreAllSetWithEviction(boolean shm) {
    start(shm, "96mb", G1);
    for (int i = 0; i < 700; i++) {
      assertThat(call("SET", "key" + i, value(540_000, i))).isEqualTo(RespValue.ok());
    }
    long kept = call("DBSIZE").asLong();
    assertThat(kept).isEqualTo(700 - info("evicted_keys")).isBetween(175L, 186L);
    assertThat(info("used_memory")).isBetween(kept * 540_000, info("maxmemory"));
    assertThat(call("GET", "key699").asBytes()).isEqualTo(value(540_000, 699));
  }

  @Test
  void aReplyThatTheHeapCannotHoldIsRefusedWithTheFix() {
    start(false, "96mb", G1);
    call("SETRANGE", "huge", 90_000_000, "end");
    assertRefused("GET", "huge");
    assertThat(call("GETRANGE", "huge", -3, -1).asString()).isEqualTo("end");

    IntStream.range(0, 170).forEach(i -> call("HSET", "hash", i, value(540_000, i)));
    assertRefused("HGETALL", "hash");
    assertThat(call("HSCAN", "hash", 0).asList().get(1).asList()).isNotEmpty();
  }

  @Test
  void aLowLimitOnDirectMemoryLeavesTheCacheOnTheHeapWithAWarning() {
    start(false, "96mb", G1, "-XX:MaxDirectMemorySize=24m");
    overfill(540_000);
    assertThat(server.child().output()).contains("stays on the heap", "MaxDirectMemorySize=");
  }

  @Test
  void aHigherLimitOnDirectMemoryPermitsACacheLargerThanTheHeap() {
    start(false, "256mb", G1, "-XX:MaxDirectMemorySize=512m");
    IntStream.range(0, 30).forEach(i -> call("SETRANGE", "key" + i, 10_000_000, "end"));
    assertThat(call("DBSIZE").asLong()).isEqualTo(26);
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial", "Parallel", "Z", "Shenandoah"})
  void noSizeOfValueExhaustsAnyCollector(String collector) {
    // Some collectors keep part of the heap back, and so permit less than 96 MiB.
    start(
        false,
        collector.matches("Serial|Parallel") ? "85mb" : "96mb",
        "-XX:+Use" + collector + "GC");
    for (int size : new int[] {8, 1600, 270_000, 540_000, 1_050_000, 100, 20_000_000}) {
      overfill(size);
    }
    call("FLUSHALL");
    for (int batch = 0; batch < 150; batch++) {
      call("HSET", pairs(List.of("hash"), batch * 10_000, 10_000, 1));
    }
    assertRefused("HGETALL", "hash");
    call("RENAME", "hash", "renamed");
    assertThat(call("HLEN", "renamed").asLong()).isEqualTo(1_500_000);
  }

  /** Writes more than fits, as strings and then as hashes, and reads the last of each back. */
  private void overfill(int size) {
    int perBatch = Math.max(1, 500_000 / (size + 30));
    long batches = 1 + info("maxmemory") * 5 / 4 / perBatch / (size + 30);
    long evicted = info("evicted_keys");
    for (int batch = 0; batch < batches; batch++) {
      call("MSET", pairs(List.of(), batch * perBatch, perBatch, size));
    }
    int last = (int) batches * perBatch - 1;
    assertThat(call("GET", "n" + last).asBytes()).isEqualTo(value(size, last));
    for (int batch = 1; batch <= batches; batch++) {
      call("HSET", pairs(List.of("h" + size + "-" + batch), 0, perBatch, size));
    }
    assertThat(call("HGET", "h" + size + "-" + batches, "n0").asBytes()).isEqualTo(value(size, 0));
    assertThat(info("evicted_keys")).isGreaterThan(evicted);
    assertThat(info("used_memory")).isLessThanOrEqualTo(info("maxmemory"));
    assertThat(info("allocator_resident")).isLessThan(info("maxmemory") * 11 / 10);
  }

  private void start(boolean shm, String maxMemory, String... jvmOptions) {
    List<String> options = new ArrayList<>(List.of("-Xmx192m", "-XX:-UseSerialGC"));
    // Netty's default. The paranoid level takes a stack trace for each of millions of words.
    options.add("-Dio.netty.leakDetection.level=simple");
    options.addAll(List.of(jvmOptions));
    server =
        ServerProcess.serve(ServerProcess.launcher(options, "serve", "--maxmemory", maxMemory));
    RespClient.Builder builder =
        shm
            ? RespClient.builder(RdmaClient.create().port(server.port()))
            : RespClient.builder(TcpClient.create().host("127.0.0.1").port(server.port()));
    client = builder.timeout(PATIENCE).build();
  }

  private void assertRefused(String command, String key) {
    assertThatExceptionOfType(RespException.class)
        .isThrownBy(() -> call(command, key))
        .withMessageStartingWith("OOM the reply is too large")
        .withMessageContaining("ask for less at once");
  }

  private RespValue call(String command, Object... arguments) {
    return client.call(command, arguments).block(PATIENCE);
  }

  private long info(String field) {
    return Long.parseLong(
        call("INFO").asString().replaceFirst("(?s).*\n" + field + ":(\\d+).*", "$1"));
  }

  private static Object[] pairs(List<String> before, int first, int count, int size) {
    Stream<Object> pairs =
        IntStream.range(first, first + count)
            .boxed()
            .flatMap(i -> Stream.of("n" + i, value(size, i)));
    return Stream.concat(before.stream(), pairs).toArray();
  }

  private static byte[] value(int size, int number) {
    byte[] value = new byte[size];
    Arrays.fill(value, (byte) number);
    return value;
  }
}
