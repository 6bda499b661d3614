package io.reactorrdma.server.cache.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BlobsTest {
  /** The lengths at which a tree gains a leaf or a level. */
  private static final int[] EDGES = {1, 2032, 2 * 2032, 256 * 2032, 257 * 2032, 512 * 2032};

  @RegisterExtension final Memory memory = new Memory();
  private final Pages pages = memory.pages();
  private final Slots slots = new Slots(pages, this::moved);
  private final Blobs blobs = new Blobs(pages, slots);
  private final Random random = new Random(3);

  /** A page of its own, which never moves, and holds the roots. */
  private final int holder = Pages.address(pages.allocate(), 0);

  @Test
  void blobsBehaveAsArraysWhileTheyAreResizedAndMoved() {
    byte[][] model = new byte[6][];
    for (int step = 0; step < 600; step++) {
      int i = random.nextInt(model.length);
      int length =
          random.nextBoolean()
              ? random.nextInt(10_000)
              : EDGES[random.nextInt(EDGES.length)] + random.nextInt(-1, 2);
      if (model[i] == null) {
        blobs.create(holder, 4 * i, length);
        model[i] = new byte[0];
      } else if (random.nextInt(5) == 0) {
        blobs.free(root(i));
        model[i] = null;
        continue;
      } else {
        blobs.resize(root(i), length);
      }
      int from = random.nextInt(Math.min(length, model[i].length) + 1);
      model[i] = Arrays.copyOf(model[i], length);
      System.arraycopy(Memory.bytes(random, length - from), 0, model[i], from, length - from);
      blobs.write(root(i), from, model[i], from, length - from);
      slots.compact();
      check(model);
    }
  }

  @Test
  void aTreeOfThreeLevelsKeepsItsBytesAndGivesAllBack() {
    int length = 256 * 256 * 2032 + 8;
    blobs.create(holder, 0, 8);
    blobs.putInt(root(0), 4, 7);
    blobs.resize(root(0), length);
    blobs.putInt(root(0), length - 4, 9);
    assertThat(blobs.getInt(root(0), length - 4)).isEqualTo(9);
    assertThat(slots.usedBytes()).isEqualTo(Blobs.sizeOf(length)).isLessThan(length * 102L / 100);

    blobs.resize(root(0), 8);
    slots.compact();
    assertThat(blobs.getInt(root(0), 4)).isEqualTo(7);
    assertThat(slots.usedBytes()).isEqualTo(Blobs.sizeOf(8));
    assertThat(pages.count()).isLessThan(5);
  }

  private void check(byte[][] model) {
    long size = 0;
    for (int i = 0; i < model.length; i++) {
      if (model[i] != null) {
        byte[] found = new byte[blobs.length(root(i))];
        blobs.read(root(i), 0, found, 0, found.length);
        assertThat(Arrays.mismatch(found, model[i])).isEqualTo(-1);
        size += Blobs.sizeOf(found.length);
      }
    }
    assertThat(slots.usedBytes()).isEqualTo(size);
  }

  private int root(int index) {
    return pages.getInt(holder, 4 * index);
  }

  private void moved(int from, int to) {
    blobs.moved(to);
  }
}
