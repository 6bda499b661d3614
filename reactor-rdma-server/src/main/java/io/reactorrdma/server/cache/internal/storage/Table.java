package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;

/**
 * A hash table of records that grows and shrinks by a few buckets at a time (linear hashing), so no
 * command ever waits for a rehash. A subclass says where the buckets are kept.
 *
 * <p>The low bits of a hash code pick its bucket, so with their bits reversed the codes of a bucket
 * form one range, at any size. A cursor is such a reversed code, and a scan therefore meets each
 * lasting record exactly once, however the table is resized meanwhile. Guarded by the lock of its
 * shard.
 */
public abstract class Table {
  /** The cursor after the last record. */
  public static final long END = 1L << 32;

  /** The most buckets that one addition or removal splits or merges. */
  static final int MAX_STEP = 16;

  /** The bits of a key's hash code above these hold its database. */
  private static final int MAX_BUCKETS = 1 << 28;

  public final Records records;

  Table(Records records) {
    this.records = records;
  }

  /** Returns the most buckets that a table has once it has grown to this many records. */
  static long bucketsFor(long size) {
    return size + step(size);
  }

  public abstract int size();

  abstract void setSize(int size);

  /** Returns the number of buckets, which is at least 1. */
  abstract int buckets();

  /** Changes the number of buckets. The heads of new ones are undefined. */
  abstract void setBuckets(int buckets);

  abstract int head(int bucket);

  abstract void setHead(int bucket, int record);

  /** Returns the first record of the bucket for a hash code. */
  final int first(int hash) {
    return head(bucketOf(hash, buckets()));
  }

  /** Returns the record with this key and hash code, or {@code NONE}. */
  final int find(byte[] key, int hash) {
    int record = first(hash);
    while (record != NONE && (records.hash(record) != hash || !records.hasKey(record, key))) {
      record = records.next(record);
    }
    return record;
  }

  /** Tells whether an address, which may be out of date, is that of a record with this code. */
  final boolean contains(int address, int hash) {
    int record = first(hash);
    while (record != NONE && record != address) {
      record = records.next(record);
    }
    return record != NONE;
  }

  /** Adds a record whose key is not there yet. */
  final void add(int record) {
    int buckets = buckets();
    int bucket = bucketOf(records.hash(record), buckets);
    records.setNext(record, head(bucket));
    setHead(bucket, record);
    int size = size() + 1;
    setSize(size);
    if (size > buckets && buckets < MAX_BUCKETS) {
      int more = Math.min(MAX_BUCKETS, buckets + step(buckets));
      setBuckets(more);
      for (int added = buckets; added < more; added++) {
        split(added);
      }
    }
  }

  /** Takes out a record that is there, without freeing it. */
  final void remove(int record) {
    relink(records.hash(record), record, records.next(record));
    int size = size() - 1;
    setSize(size);
    int buckets = buckets();
    if (buckets > 2 * size + 1) {
      int fewer = Math.max(Math.max(1, size), buckets - MAX_STEP);
      for (int dropped = buckets - 1; dropped >= fewer; dropped--) {
        merge(dropped);
      }
      setBuckets(fewer);
    }
  }

  /** Makes what points at {@code from} point at {@code to}, and tells whether anything did. */
  final boolean relink(int hash, int from, int to) {
    int bucket = bucketOf(hash, buckets());
    int record = head(bucket);
    if (record == from) {
      setHead(bucket, to);
      return true;
    }
    for (int next; record != NONE; record = next) {
      next = records.next(record);
      if (next == from) {
        records.setNext(record, to);
        return true;
      }
    }
    return false;
  }

  /**
   * Visits whole buckets from {@code cursor} until it has met {@code count} records. The visitor
   * must not change the table.
   *
   * @return the next cursor, which is {@link #END} after the last bucket
   */
  public final long scan(long cursor, long count, IntConsumer visitor) {
    int buckets = buckets();
    long position = cursor;
    for (long met = 0; met < count && position < END; ) {
      int bucket = bucketOf(Integer.reverse((int) position), buckets);
      for (int record = head(bucket); record != NONE; record = records.next(record)) {
        if (Integer.toUnsignedLong(Integer.reverse(records.hash(record))) >= position) {
          visitor.accept(record);
          met++;
        }
      }
      int half = Integer.highestOneBit(buckets);
      boolean isSplit = (bucket | half) < buckets;
      long range = END >>> (Integer.numberOfTrailingZeros(half) + (isSplit ? 1 : 0));
      position = (position | (range - 1)) + 1;
    }
    return position;
  }

  /** Visits every record. The visitor may free the one that it is given, but not remove it. */
  public final void forEach(IntConsumer visitor) {
    visit(0, Integer.MAX_VALUE, visitor);
  }

  /** Visits whole buckets from a random one, until it has met {@code count} records or all. */
  final void sample(int count, IntConsumer visitor) {
    visit(ThreadLocalRandom.current().nextInt(buckets()), count, visitor);
  }

  private void visit(int firstBucket, int count, IntConsumer visitor) {
    int buckets = buckets();
    int left = Math.min(count, size());
    for (int bucket = firstBucket; left > 0; bucket = bucket + 1 == buckets ? 0 : bucket + 1) {
      for (int record = head(bucket), next; record != NONE; record = next, left--) {
        next = records.next(record);
        visitor.accept(record);
      }
    }
  }

  /** Moves to a new bucket the records that have its highest bit, from the one that lacks it. */
  private void split(int added) {
    int bit = Integer.highestOneBit(added);
    int staying = NONE;
    int leaving = NONE;
    for (int record = head(added - bit), next; record != NONE; record = next) {
      next = records.next(record);
      if ((records.hash(record) & bit) == 0) {
        records.setNext(record, staying);
        staying = record;
      } else {
        records.setNext(record, leaving);
        leaving = record;
      }
    }
    setHead(added - bit, staying);
    setHead(added, leaving);
  }

  private void merge(int dropped) {
    int into = dropped - Integer.highestOneBit(dropped);
    for (int record = head(dropped), next; record != NONE; record = next) {
      next = records.next(record);
      records.setNext(record, head(into));
      setHead(into, record);
    }
  }

  private static int bucketOf(int hash, int buckets) {
    int half = Integer.highestOneBit(buckets);
    int bucket = hash & (2 * half - 1);
    return bucket < buckets ? bucket : bucket - half;
  }

  private static int step(long buckets) {
    return (int) Math.min(MAX_STEP, 1 + buckets / 32);
  }
}
