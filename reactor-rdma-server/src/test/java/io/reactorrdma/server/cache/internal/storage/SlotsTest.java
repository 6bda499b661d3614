package io.reactorrdma.server.cache.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SlotsTest {
  /** What the model knows of a slot. */
  private static final class Held {
    int address;
    byte[] bytes;
  }

  @RegisterExtension final Memory memory = new Memory();
  private final Pages pages = memory.pages();
  private final Slots slots = new Slots(pages, this::moved);
  private final Random random = new Random(2);
  private final List<Held> model = new ArrayList<>();
  private final Map<Integer, Held> byAddress = new HashMap<>();
  private int moves;

  @Test
  void slotsKeepTheirBytesThroughAnyMixOfSizes() {
    for (int step = 0; step < 40_000; step++) {
      int choice = random.nextInt(10);
      int size = 4 + random.nextInt(random.nextBoolean() ? 60 : Slots.MAX_BYTES - 3);
      if (model.isEmpty() || choice < (step < 20_000 ? 6 : 2)) {
        allocate(size);
      } else if (choice < 9) {
        freeOne();
      } else {
        Held held = model.get(random.nextInt(model.size()));
        assertThat(slots.resize(held.address, size)).isEqualTo(held.address);
        held.bytes = Arrays.copyOf(held.bytes, Math.min(size, held.bytes.length));
        check(held);
        fill(held, size);
      }
      if (random.nextInt(20) == 0) {
        slots.compact();
        assertThat(wastedBytes()).isLessThan(Slots.MAX_WASTE_BYTES);
      }
    }
    model.forEach(this::check);
    assertThat(slots.usedBytes())
        .isEqualTo(model.stream().mapToLong(held -> Slots.sizeOf(held.bytes.length)).sum());
  }

  @Test
  void aFewScatteredSurvivorsKeepOnlyAFewPages() {
    for (int i = 0; i < 20_000; i++) {
      allocate(64);
    }
    while (model.size() > 200) {
      freeOne();
    }
    slots.compact();
    assertThat(pages.count()).isEqualTo(2);
    assertThat(moves).isBetween(1, 19_800);
    model.forEach(this::check);
  }

  @Test
  void aSlotIsAtMostAFifthPaddingBeyondWholeWords() {
    for (int bytes = 40; bytes <= Slots.MAX_BYTES; bytes++) {
      assertThat(Slots.sizeOf(bytes)).isBetween(bytes, (bytes + Long.BYTES) * 5 / 4);
    }
  }

  private long wastedBytes() {
    return (long) pages.count() * Pages.BYTES - slots.usedBytes();
  }

  private void allocate(int size) {
    Held held = new Held();
    held.address = slots.allocate(size);
    assertThat(byAddress.put(held.address, held)).isNull();
    model.add(held);
    fill(held, size);
  }

  private void fill(Held held, int size) {
    held.bytes = Memory.bytes(random, size);
    held.bytes[0] = 1;
    pages.put(held.address, 0, held.bytes, 0, size);
  }

  private void freeOne() {
    Held held = model.remove(random.nextInt(model.size()));
    check(held);
    byAddress.remove(held.address);
    slots.free(held.address);
  }

  private void check(Held held) {
    byte[] found = new byte[held.bytes.length];
    pages.get(held.address, 0, found, 0, found.length);
    assertThat(Arrays.mismatch(found, held.bytes)).isEqualTo(-1);
  }

  private void moved(int from, int to) {
    Held held = byAddress.remove(from);
    held.address = to;
    assertThat(byAddress.put(to, held)).isNull();
    moves++;
  }
}
