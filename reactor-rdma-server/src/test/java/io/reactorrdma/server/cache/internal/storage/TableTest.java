package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TableTest {
  @RegisterExtension final Memory memory = new Memory();
  private final Pages pages = memory.pages();
  private final Records records = new Records(pages, new Slots(pages, this::moved));
  private final KeyTable table = new KeyTable(pages, records);
  private final SipHash hasher = new SipHash(1, 2);
  private final Random random = new Random(4);
  private final Map<Integer, Integer> model = new HashMap<>();

  @Test
  void itFindsWhatAMapFindsAndResizesInSmallSteps() {
    for (int step = 0; step < 60_000; step++) {
      int key = random.nextInt(10_000);
      assertThat(table.find(name(key), hash(key))).isEqualTo(model.getOrDefault(key, NONE));
      int before = table.buckets();
      set(key, step < 20_000 && random.nextInt(10) > 0);
      assertThat(Math.abs(table.buckets() - before)).isLessThanOrEqualTo(Table.MAX_STEP);
      assertThat(table.size()).isEqualTo(model.size());
      assertThat(table.buckets()).isBetween(model.size(), 2 * model.size() + 1);
    }
  }

  @Test
  void aScanMeetsEachLastingRecordOnceWhateverHappensBetweenItsSteps() {
    for (int lasting : new int[] {1, 2, 3, 5, 31, 32, 33, 300}) {
      IntStream.range(0, lasting).forEach(key -> set(key, true));
      List<Integer> seen = new ArrayList<>();
      for (long cursor = 0; cursor < Table.END; ) {
        int others = random.nextInt(1 << random.nextInt(11));
        IntStream.range(0, 1024).forEach(key -> set(1000 + key, key < others));
        cursor = table.scan(cursor, 1 + random.nextInt(8), r -> seen.add(records.stamp(r)));
      }
      assertThat(seen).doesNotHaveDuplicates().filteredOn(key -> key < 1000).hasSize(lasting);
    }
  }

  @Test
  void keysWithTheSameCodeAreToldApart() {
    List<byte[]> keys = new ArrayList<>();
    for (int length : new int[] {1, 8, 9, 480, 481, 5000}) {
      for (int at : new int[] {0, length - 1}) {
        byte[] key = new byte[length];
        key[at] = (byte) (keys.size() + 1);
        keys.add(key);
        table.add(records.create(Records.STRING, key, 7, keys.size() - 1, 0, Records.NEVER));
      }
      assertThat(table.find(new byte[length], 7)).isEqualTo(NONE);
    }
    for (int i = 0; i < keys.size(); i++) {
      assertThat(records.stamp(table.find(keys.get(i), 7))).isEqualTo(i);
    }
  }

  @Test
  void samplesReachEveryRecordAndEndInASmallTable() {
    Set<Integer> seen = new HashSet<>();
    table.sample(8, seen::add);
    assertThat(seen).isEmpty();
    IntStream.range(0, 100).forEach(key -> set(key, true));
    for (int i = 0; i < 5000; i++) {
      table.sample(4, seen::add);
    }
    assertThat(seen).containsExactlyInAnyOrderElementsOf(model.values());
    List<Integer> all = new ArrayList<>();
    table.sample(1000, all::add);
    assertThat(all).containsExactlyInAnyOrderElementsOf(model.values());
  }

  /** The stamp of each record is its key. */
  private void set(int key, boolean present) {
    if (present && !model.containsKey(key)) {
      model.put(key, records.create(Records.STRING, name(key), hash(key), key, 0, Records.NEVER));
      table.add(model.get(key));
    } else if (!present && model.containsKey(key)) {
      table.remove(model.get(key));
      records.free(model.remove(key));
    }
  }

  /** No record is resized or compacted here, but the blob of a long key moves as it is built. */
  private void moved(int from, int to) {
    records.blobs.moved(to);
  }

  private static byte[] name(int key) {
    return Integer.toString(key).getBytes(US_ASCII);
  }

  private int hash(int key) {
    return (int) hasher.hash(name(key));
  }
}
