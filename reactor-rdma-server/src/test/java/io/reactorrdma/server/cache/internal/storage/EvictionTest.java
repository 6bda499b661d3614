package io.reactorrdma.server.cache.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class EvictionTest {
  private static final int MAX_BYTES = 1_000_000;

  @RegisterExtension final Memory memory = new Memory();
  private final Budget budget = new Budget(MAX_BYTES);
  private final Shard[] shards =
      Stream.generate(() -> memory.shard(budget)).limit(4).toArray(Shard[]::new);
  private final Eviction eviction = new Eviction(shards, budget);
  private final SipHash hasher = new SipHash(1, 2);

  @Test
  void itEvictsJustEnoughAndMostlyTheOldest() {
    for (int key = 0; key < 40_000; key++) {
      put(key, 100, Records.NEVER);
      eviction.makeRoom(0);
      assertThat(budget.usedBytes()).isLessThanOrEqualTo(MAX_BYTES);
    }
    assertThat(budget.usedBytes()).isGreaterThan(MAX_BYTES - 300);
    int kept = survivors(0, 40_000);
    assertThat(kept + Arrays.stream(shards).mapToLong(s -> s.evicted).sum()).isEqualTo(40_000);
    // Evicting at random would keep 63% of the newest.
    assertThat(survivors(40_000 - kept, 40_000)).isGreaterThan(kept * 85 / 100);
  }

  @Test
  void aKeyThatIsUsedAfterItWasChosenIsSpared() {
    IntStream.range(0, 5000).forEach(key -> put(key, 10, Records.NEVER));
    eviction.makeRoom(MAX_BYTES - budget.usedBytes() + 1);
    IntStream.range(5000, 10_000).forEach(key -> put(key, 200, Records.NEVER));
    budget.tick();
    IntStream.range(0, 5000).forEach(key -> shards[key % shards.length].find(name(key), hash(key)));

    eviction.makeRoom(MAX_BYTES - budget.usedBytes() + 1000);
    // The first eviction took one. A sample of only used keys is rare, and costs one more.
    assertThat(survivors(0, 5000)).isGreaterThan(4996);
  }

  @Test
  void expiredKeysGoBeforeOlderOnes() {
    IntStream.range(0, 500).forEach(key -> put(key, 100, Records.NEVER));
    IntStream.range(500, 5000).forEach(key -> put(key, 100, 1));
    eviction.makeRoom(MAX_BYTES - budget.usedBytes() * 3 / 4);
    assertThat(survivors(0, 500)).isGreaterThan(495);
    assertThat(survivors(500, 5000)).isLessThan(3500);
  }

  @Test
  void aLargeWriteIsSentBackUntilItsRoomIsMade() {
    IntStream.range(0, 900).forEach(key -> put(key, 1000, Records.NEVER));
    assertThatExceptionOfType(Budget.NoRoom.class).isThrownBy(() -> shards[0].claim(600_000));

    eviction.makeRoom(600_000);
    shards[0].claim(600_000);
    assertThat(budget.usedBytes()).isBetween(MAX_BYTES - 1100L, (long) MAX_BYTES);
    assertThatExceptionOfType(Budget.NoRoom.class).isThrownBy(() -> shards[1].claim(600_000));

    shards[0].settle();
    assertThat(budget.usedBytes()).isLessThanOrEqualTo(400_000);
  }

  @Test
  void itStopsWhenNoKeyIsLeft() {
    put(1, 100, Records.NEVER);
    eviction.makeRoom(2 * MAX_BYTES);
    assertThat(budget.usedBytes()).isZero();
  }

  private void put(int key, int length, long expiresAtMs) {
    Shard shard = shards[key % shards.length];
    shard.putString(Slots.NONE, name(key), hash(key), new byte[length], expiresAtMs);
    shard.settle();
  }

  private int survivors(int from, int to) {
    return (int)
        IntStream.range(from, to)
            .filter(key -> shards[key % shards.length].table.find(name(key), hash(key)) != 0)
            .count();
  }

  private static byte[] name(int key) {
    return Integer.toString(key).getBytes(US_ASCII);
  }

  private int hash(int key) {
    return (int) hasher.hash(name(key)) >>> 4;
  }
}
