package io.reactorrdma.server.cache.internal.storage;

import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * The allocator: it cuts pages into slots of a few dozen sizes. The slots of one size form a stack
 * of pages, and {@link #compact} fills the holes in a stack with the slots from its top. So each
 * size wastes under two pages, and memory that one size has given up can serve any other.
 *
 * <p>The first int of a slot that is in use must not be 0. Guarded by the lock of its shard.
 */
public final class Slots {
  static final int MAX_BYTES = 2048;

  /** The address of nothing. */
  public static final int NONE = 0;

  /** Is told when a slot has been copied, and must correct whatever points at it. */
  interface Mover {
    void moved(int from, int to);
  }

  // The first int of a hole, and of one that has come off its stack. The second is the next hole.
  private static final int FREE = 0;
  private static final int DROPPED = -1;
  private static final int NEXT_HOLE = 4;

  private static final int[] SIZES =
      IntStream.iterate(24, size -> size <= MAX_BYTES, Slots::nextSize).toArray();

  /** The size that serves each number of 8-byte words. */
  private static final int[] KIND_BY_WORDS =
      IntStream.rangeClosed(0, MAX_BYTES / 8)
          .map(words -> (int) Arrays.stream(SIZES).filter(size -> size < 8 * words).count())
          .toArray();

  private static final int[] PER_PAGE = Arrays.stream(SIZES).map(s -> Pages.BYTES / s).toArray();

  /** A slot's share of its page, with the end of the page where no slot fits. */
  private static final int[] COSTS =
      Arrays.stream(PER_PAGE).map(slots -> (Pages.BYTES + slots / 2) / slots).toArray();

  /** The most that the holes and the unfilled pages of all sizes can take. */
  static final int MAX_WASTE_BYTES = 2 * SIZES.length * Pages.BYTES;

  private final Pages pages;
  private final Mover mover;

  // By size.
  private final int[] topPage = new int[SIZES.length];
  private final int[] slotsInTopPage = new int[SIZES.length];
  private final int[] firstHole = new int[SIZES.length];
  private final int[] holes = new int[SIZES.length];

  // By page.
  private int[] pageBelow = new int[32];
  private byte[] kindOfPage = new byte[32];

  /** A bit for each size that has had a page's worth of holes since the last compaction. */
  private long sparse;

  private long usedBytes;

  Slots(Pages pages, Mover mover) {
    this.pages = pages;
    this.mover = mover;
  }

  /** Returns what a slot for this many bytes adds to {@link #usedBytes}. */
  static int sizeOf(int bytes) {
    return COSTS[kindFor(bytes)];
  }

  long usedBytes() {
    return usedBytes;
  }

  /** Returns the address of a slot, whose bytes are whatever they were last. No slot moves. */
  int allocate(int bytes) {
    int kind = kindFor(bytes);
    usedBytes += COSTS[kind];
    int hole = firstHole[kind];
    if (hole != NONE) {
      firstHole[kind] = pages.getInt(hole, NEXT_HOLE);
      holes[kind]--;
      return hole;
    } else if (topPage[kind] == NONE || slotsInTopPage[kind] == PER_PAGE[kind]) {
      addPage(kind);
    }
    return Pages.address(topPage[kind], slotsInTopPage[kind]++ * SIZES[kind]);
  }

  /** Makes a slot a hole. No slot moves. */
  void free(int slot) {
    int kind = kindOfPage[Pages.pageOf(slot)];
    usedBytes -= COSTS[kind];
    pages.putInt(slot, 0, FREE);
    pages.putInt(slot, NEXT_HOLE, firstHole[kind]);
    firstHole[kind] = slot;
    if (++holes[kind] >= PER_PAGE[kind]) {
      sparse |= 1L << kind;
    }
  }

  /** Returns a slot of the right size with the same first bytes: this one, or one it moved to. */
  int resize(int slot, int bytes) {
    int kind = kindOfPage[Pages.pageOf(slot)];
    if (kind == kindFor(bytes)) {
      return slot;
    }
    int resized = allocate(bytes);
    pages.copy(slot, resized, Math.min(SIZES[kind], bytes));
    mover.moved(slot, resized);
    free(slot);
    return resized;
  }

  /** Visits the other slots in use in the page of a slot. */
  void forEachBeside(int slot, IntConsumer visitor) {
    int page = Pages.pageOf(slot);
    int kind = kindOfPage[page];
    int count = page == topPage[kind] ? slotsInTopPage[kind] : PER_PAGE[kind];
    for (int i = 0; i < count; i++) {
      int other = Pages.address(page, i * SIZES[kind]);
      if (other != slot && pages.getInt(other, 0) != FREE) {
        visitor.accept(other);
      }
    }
  }

  /** Frees the pages that holes add up to. Any slot may move, at most one for each hole. */
  void compact() {
    for (; sparse != 0; sparse &= sparse - 1) {
      int kind = Long.numberOfTrailingZeros(sparse);
      if (holes[kind] >= PER_PAGE[kind]) {
        fillHoles(kind);
      }
    }
  }

  /** Forgets every slot. The caller frees the pages. */
  void clear() {
    Arrays.fill(topPage, NONE);
    Arrays.fill(firstHole, NONE);
    Arrays.fill(holes, 0);
    sparse = 0;
    usedBytes = 0;
  }

  private void fillHoles(int kind) {
    int page = topPage[kind];
    int count = slotsInTopPage[kind];
    for (int hole = firstHole[kind], next; hole != NONE; hole = next) {
      next = pages.getInt(hole, NEXT_HOLE);
      // Slots come off the top until one fills this hole, or the hole itself comes off.
      while (pages.getInt(hole, 0) == FREE) {
        int last = Pages.address(page, --count * SIZES[kind]);
        if (pages.getInt(last, 0) == FREE) {
          pages.putInt(last, 0, DROPPED);
        } else {
          pages.copy(last, hole, SIZES[kind]);
          mover.moved(last, hole);
        }
        if (count == 0) {
          page = pageBelow[page];
          count = PER_PAGE[kind];
        }
      }
    }
    // Only now, since the list of holes ran through these pages.
    for (; topPage[kind] != page; topPage[kind] = pageBelow[topPage[kind]]) {
      pages.free(topPage[kind]);
    }
    slotsInTopPage[kind] = count;
    firstHole[kind] = NONE;
    holes[kind] = 0;
  }

  private void addPage(int kind) {
    int page = pages.allocate();
    if (page >= kindOfPage.length) {
      pageBelow = Arrays.copyOf(pageBelow, 2 * page);
      kindOfPage = Arrays.copyOf(kindOfPage, 2 * page);
    }
    pageBelow[page] = topPage[kind];
    kindOfPage[page] = (byte) kind;
    topPage[kind] = page;
    slotsInTopPage[kind] = 0;
  }

  private static int kindFor(int bytes) {
    return KIND_BY_WORDS[(bytes + 7) >>> 3];
  }

  /** Grows by 8 bytes or about a tenth, and on while as many slots still fit in a page. */
  private static int nextSize(int size) {
    int least = size + Math.max(8, (size / 10) & ~7);
    return (Pages.BYTES / (Pages.BYTES / least)) & ~7;
  }
}
