package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

import java.util.Arrays;

/** The keys of a shard. Its buckets fill whole pages. Guarded by the lock of its shard. */
final class KeyTable extends Table {
  private static final int BUCKET_BYTES = 4;
  private static final int PER_PAGE = Pages.BYTES / BUCKET_BYTES;

  /** The most that the buckets of a table with one key take. */
  static final int LONE_KEY_BYTES = 3 * BUCKET_BYTES;

  private final Pages pages;
  private int[] addresses = new int[1];
  private int pageCount;
  private int buckets = 1;
  private int size;

  KeyTable(Pages pages, Records records) {
    super(records);
    this.pages = pages;
  }

  long usedBytes() {
    return size == 0 ? 0 : (long) BUCKET_BYTES * buckets;
  }

  /** Forgets every key. The caller frees the pages. */
  void clear() {
    pageCount = 0;
    buckets = 1;
    size = 0;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  void setSize(int size) {
    this.size = size;
  }

  @Override
  int buckets() {
    return buckets;
  }

  @Override
  void setBuckets(int buckets) {
    int wanted = (buckets + PER_PAGE - 1) / PER_PAGE;
    if (wanted > addresses.length) {
      addresses = Arrays.copyOf(addresses, 2 * wanted);
    }
    for (; pageCount < wanted; pageCount++) {
      addresses[pageCount] = Pages.address(pages.allocate(), 0);
    }
    while (pageCount > wanted) {
      pages.free(Pages.pageOf(addresses[--pageCount]));
    }
    this.buckets = buckets;
  }

  @Override
  int head(int bucket) {
    // A table that has had no key has no page, so an unused cache takes no memory.
    return pageCount == 0 ? NONE : pages.getInt(addresses[bucket / PER_PAGE], offset(bucket));
  }

  @Override
  void setHead(int bucket, int record) {
    if (pageCount == 0) {
      setBuckets(1);
    }
    pages.putInt(addresses[bucket / PER_PAGE], offset(bucket), record);
  }

  private static int offset(int bucket) {
    return (bucket & (PER_PAGE - 1)) * BUCKET_BYTES;
  }
}
