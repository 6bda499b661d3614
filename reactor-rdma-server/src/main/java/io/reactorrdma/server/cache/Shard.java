package io.reactorrdma.server.cache;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A part of the keys, with its counts. Callers hold its monitor. */
final class Shard {
  private static final int SWEEP_STEP = 128;
  private static final int MAX_SWEEP_STEPS = 32;

  Table<Entry> table = new Table<>();
  final int[] keys = new int[Entry.DATABASE_MASK + 1];
  final int[] keysWithExpiry = new int[keys.length];
  long hits;
  long misses;
  long expired;
  long evicted;

  private final Keyspace keyspace;
  private long bytes;
  private long sweepCursor;

  Shard(Keyspace keyspace) {
    this.keyspace = keyspace;
  }

  /** Returns the live entry for a key, and marks it as used. */
  @Nullable Entry find(byte[] key, int hash) {
    Entry entry = table.get(key, hash);
    if (entry == null) {
      return null;
    } else if (entry.isExpired()) {
      remove(entry);
      expired++;
      return null;
    }
    entry.lastUsed = keyspace.clock();
    return entry;
  }

  /** Stores a value in {@code old}, or in a new entry if that is null, and returns the entry. */
  Entry put(@Nullable Entry old, byte[] key, int hash, Object value) {
    long size = Entry.sizeOf(key, value);
    keyspace.checkFits(size);
    Entry entry = old;
    if (entry == null) {
      entry = new Entry(key, hash, value);
      table.add(entry);
      keys[entry.database()]++;
    }
    entry.value = value;
    if (size != entry.size) {
      entry.lastUsed = keyspace.tick();
      charge(size - entry.size);
      entry.size = size;
    }
    return entry;
  }

  void remove(Entry entry) {
    expireAt(entry, Entry.NEVER);
    table.remove(entry);
    keys[entry.database()]--;
    charge(-entry.size);
  }

  void expireAt(Entry entry, long timeMs) {
    if (entry.expiresAtMs == Entry.NEVER && timeMs != Entry.NEVER) {
      keysWithExpiry[entry.database()]++;
      keyspace.sweeper.ensureRunning();
    } else if (entry.expiresAtMs != Entry.NEVER && timeMs == Entry.NEVER) {
      keysWithExpiry[entry.database()]--;
    }
    entry.expiresAtMs = timeMs;
  }

  void clear() {
    table = new Table<>();
    Arrays.fill(keys, 0);
    Arrays.fill(keysWithExpiry, 0);
    charge(-bytes);
  }

  void clear(int database) {
    if (keys[database] == table.size()) {
      clear();
    } else if (keys[database] > 0) {
      List<Entry> all = new ArrayList<>(table.size());
      table.forEach(all::add);
      all.stream().filter(entry -> entry.database() == database).forEach(this::remove);
    }
  }

  boolean hasExpiries() {
    return Arrays.stream(keysWithExpiry).anyMatch(count -> count > 0);
  }

  /** Removes some expired keys: a bounded number, and more while it is finding many. */
  void sweep() {
    List<Entry> seen = new ArrayList<>();
    for (int step = 0; step < MAX_SWEEP_STEPS; step++) {
      seen.clear();
      sweepCursor = table.scan(sweepCursor, SWEEP_STEP, seen::add) % Table.END;
      seen.removeIf(entry -> !entry.isExpired());
      seen.forEach(this::remove);
      expired += seen.size();
      if (seen.size() < SWEEP_STEP / 10) {
        return;
      }
    }
  }

  private void charge(long change) {
    bytes += change;
    keyspace.charge(change);
  }
}
