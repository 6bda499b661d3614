package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The hash under a key, for the length of one command. A missing key reads as an empty hash, which
 * exists from its first field to its last. Guarded by the lock of its shard.
 */
public final class Hash {
  public final Records records;
  private final Shard shard;
  private final SipHash hasher;
  private final byte[] key;
  private final int hash;
  private int entry;
  private @Nullable FieldTable table;

  /** Fails if the entry exists and is not a hash. */
  public Hash(Shard shard, SipHash hasher, byte[] key, int hash, int entry) {
    this.records = shard.records;
    this.shard = shard;
    this.hasher = hasher;
    this.key = key;
    this.hash = hash;
    this.entry = entry;
    this.table = entry == NONE ? null : shard.fields(entry);
  }

  public int size() {
    return table == null ? 0 : table.size();
  }

  /** Returns the record of a field, or {@code NONE}. */
  public int find(byte[] name) {
    return table == null ? NONE : table.find(name, (int) hasher.hash(name));
  }

  public void forEach(IntConsumer visitor) {
    if (table != null) {
      table.forEach(visitor);
    }
  }

  /** As {@link Table#scan}. */
  public long scan(long cursor, long count, IntConsumer visitor) {
    return table == null ? Table.END : table.scan(cursor, count, visitor);
  }

  /** Sets all of some fields, given as names and values in turn, or none. Returns the new ones. */
  public int putAll(byte[]... words) {
    reserve(words);
    if (table == null) {
      entry = shard.addHash(key, hash, Records.NEVER);
      table = shard.fields(entry);
    }
    int added = 0;
    for (int i = 0; i < words.length; i += 2) {
      added += table.put(words[i], (int) hasher.hash(words[i]), words[i + 1]) ? 1 : 0;
    }
    if (added > 0) {
      shard.touch(entry);
    }
    return added;
  }

  /** Returns whether the field was there. */
  public boolean remove(byte[] name) {
    int field = find(name);
    if (table == null || field == NONE) {
      return false;
    }
    table.delete(field);
    if (table.size() == 0) {
      shard.remove(entry);
      entry = NONE;
      table = null;
    }
    return true;
  }

  private void reserve(byte[][] words) {
    long fieldBytes = table == null ? 0 : table.fieldBytes();
    long count = size();
    for (int i = 0; i < words.length; i += 2) {
      long size = Records.sizeOf(Records.FIELD, words[i].length, words[i + 1].length);
      int old = find(words[i]);
      if (table == null || old == NONE) {
        fieldBytes += size;
        count++;
      } else {
        fieldBytes += Math.max(0, size - table.sizeOf(old));
      }
    }
    long buckets = Math.max(Table.bucketsFor(count), table == null ? 0 : table.buckets());
    long own = Records.sizeOf(Records.HASH, key.length, FieldTable.lengthFor(buckets));
    shard.reserve(entry, KeyTable.LONE_KEY_BYTES + own + fieldBytes);
  }
}
