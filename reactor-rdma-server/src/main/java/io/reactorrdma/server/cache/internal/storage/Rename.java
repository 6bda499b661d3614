package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Records.NEVER;

import io.reactorrdma.server.cache.internal.storage.Chunks.Chunk;
import java.util.ArrayDeque;

/**
 * Moves a value to another key, which may be in another shard. A value can fill the whole cache, so
 * it moves in parts, and the memory of each part is freed before the next is taken. The caller
 * holds the locks of both shards.
 */
public final class Rename {
  /** A key, whose entry is looked up anew after each compaction, even if it expires meanwhile. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Key(Shard shard, byte[] name, int hash) {
    int entry() {
      return shard.table.find(name, hash);
    }
  }

  private Rename() {}

  /** Moves the value and the expiry of {@code from} to {@code to}, which must not exist. */
  public static void move(Key from, Key to, Chunks chunks) {
    Records records = from.shard.records;
    int entry = from.entry();
    long expiresAtMs = records.expiresAtMs(entry);
    if (from.shard.isHash(entry)) {
      new Hash(to.shard, to.hash, Slots.NONE).create(to.name, expiresAtMs);
      moveFields(from, to);
    } else if (records.isInBuffer(entry)) {
      to.shard.addBuffer(to.name, to.hash, records.valueBuffer(entry), expiresAtMs);
    } else if (records.valueLength(entry) > Chunks.BYTES) {
      moveLongString(from, to, expiresAtMs, chunks);
    } else {
      byte[] value = records.read(entry, 0, new byte[records.valueLength(entry)]);
      to.shard.putString(Slots.NONE, to.name, to.hash, value, expiresAtMs);
    }
    from.shard.remove(from.entry());
  }

  private static void moveFields(Key from, Key to) {
    Records records = from.shard.records;
    // From the last bucket down: a table that shrinks moves fields only to lower buckets. In the
    // order of a scan, the fields would crowd a few buckets of the target.
    int bucket = Integer.MAX_VALUE;
    while (from.shard.fields(from.entry()).size() > 0) {
      Hash source = from.shard.fields(from.entry());
      Hash target = to.shard.fields(to.entry());
      for (long moved = 0; moved < Chunks.BYTES && source.size() > 0; ) {
        bucket = Math.min(bucket, source.buckets() - 1);
        while (source.head(bucket) == Slots.NONE) {
          bucket--;
        }
        int field = source.head(bucket);
        byte[] name = records.readKey(field, new byte[records.keyLength(field)]);
        byte[] value = records.read(field, 0, new byte[records.valueLength(field)]);
        int hash = records.hash(field);
        moved += source.sizeOf(field);
        source.free(field);
        target.put(name, hash, value);
      }
      from.shard.compact();
    }
  }

  /** A string shrinks only from its end and grows only from its start, so its parts are stacked. */
  private static void moveLongString(Key from, Key to, long expiresAtMs, Chunks chunks) {
    int length = from.shard.records.valueLength(from.entry());
    byte[] part = new byte[Chunks.BYTES];
    ArrayDeque<Chunk> stack = new ArrayDeque<>();
    try {
      for (int end = length, start; end > 0; end = start) {
        start = (end - 1) / Chunks.BYTES * Chunks.BYTES;
        stack.push(chunks.take());
        from.shard.records.read(from.entry(), start, part, end - start);
        stack.element().memory().put(0, part);
        from.shard.resize(from.entry(), start, NEVER);
        from.shard.compact();
      }
      int entry = to.shard.add(Records.STRING, to.name, to.hash, 0, expiresAtMs);
      for (int start = 0; start < length; start += Chunks.BYTES) {
        int count = Math.min(Chunks.BYTES, length - start);
        stack.element().memory().get(0, part);
        chunks.give(stack.pop());
        entry = to.shard.resize(entry, start + count, expiresAtMs);
        to.shard.records.write(entry, start, part, count);
      }
    } finally {
      stack.forEach(chunks::give);
    }
  }
}
