package io.reactorrdma.server.cache;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * All the keys, in shards that each have a lock. A command on several keys takes their locks in
 * ascending order, so every command is atomic and none can deadlock. Thread-safe.
 */
final class Keyspace {
  /** As many as a long has bits, so a set of shards is a long. */
  private static final int SHARDS = 64;

  private static final int EVICTION_SAMPLES = 8;

  /** A command on the key in word 1, called with that key's shard locked. */
  interface KeyCommand {
    RespValue run(Request request, Shard shard, int hash, @Nullable Entry entry);
  }

  final long maxBytes;
  final SipHash hasher = SipHash.withRandomKey();
  final Sweeper sweeper;

  private final Shard[] shards = new Shard[SHARDS];
  private final AtomicLong usedBytes = new AtomicLong();

  /** Time, for eviction, counted in writes that took memory. Reading it costs a read nothing. */
  private final AtomicLong clock = new AtomicLong();

  Keyspace(long maxBytes) {
    this.maxBytes = maxBytes;
    Arrays.setAll(shards, i -> new Shard(this));
    sweeper = new Sweeper(shards);
  }

  /** Returns a key's place: its shard above bit 32, and its hash in that shard below. */
  long locate(Request request, int word) {
    long hash = hasher.hash(request.bytes(word)) & (SHARDS * Table.END - 1);
    return (hash & ~Entry.DATABASE_MASK) | request.session().database();
  }

  Shard shard(long place) {
    return shards[(int) (place >>> 32)];
  }

  /** Returns the entry for a word. The caller holds its lock. */
  @Nullable Entry find(Request request, int word) {
    long place = locate(request, word);
    return shard(place).find(request.bytes(word), (int) place);
  }

  /** Stores a value under a word, whatever was there. The caller holds its lock. */
  void replace(Request request, int word, Object value, long expiresAtMs) {
    long place = locate(request, word);
    Shard shard = shard(place);
    Entry old = shard.find(request.bytes(word), (int) place);
    shard.expireAt(shard.put(old, request.bytes(word), (int) place, value), expiresAtMs);
  }

  /** Returns the handler of a command that takes no more memory, and counts as a hit or a miss. */
  Function<Request, RespValue> reading(KeyCommand command) {
    return request -> run(command, request, true);
  }

  /** Returns the handler of a command that may take memory. */
  Function<Request, RespValue> writing(KeyCommand command) {
    return request -> {
      RespValue reply = run(command, request, false);
      evict();
      return reply;
    };
  }

  /** Runs an action while holding the locks of every {@code step}th word, from word 1. */
  RespValue lockingKeys(Request request, int step, Supplier<RespValue> action) {
    long set = 0;
    for (int word = 1; word < request.size(); word += step) {
      set |= 1L << (locate(request, word) >>> 32);
    }
    RespValue reply = locking(set, action);
    evict();
    return reply;
  }

  /** Runs an action on each shard while holding the locks of all. */
  void lockingAll(Consumer<Shard> action) {
    locking(
        -1L,
        () -> {
          Arrays.stream(shards).forEach(action);
          return RespValue.ok();
        });
  }

  long sum(ToLongFunction<Shard> count) {
    long sum = 0;
    for (Shard shard : shards) {
      synchronized (shard) {
        sum += count.applyAsLong(shard);
      }
    }
    return sum;
  }

  /**
   * Visits about {@code count} entries, of any database and expired ones too, under their locks.
   *
   * @return the next cursor, or 0 after the last entry
   */
  long scan(long cursor, long count, Consumer<Entry> visitor) {
    long[] left = {count};
    long next = cursor;
    while (left[0] > 0 && next >= 0 && next < SHARDS * Table.END) {
      Shard shard = shard(next);
      long within = next % Table.END;
      synchronized (shard) {
        next += shard.table.scan(within, left[0], visitor.andThen(entry -> left[0]--)) - within;
      }
    }
    return next >= 0 && next < SHARDS * Table.END ? next : 0;
  }

  long usedBytes() {
    return usedBytes.get();
  }

  void charge(long bytes) {
    usedBytes.addAndGet(bytes);
  }

  long clock() {
    return clock.get();
  }

  long tick() {
    return clock.incrementAndGet();
  }

  /** Refuses what could not be kept even with all else evicted. */
  void checkFits(long bytes) {
    if (bytes > maxBytes) {
      throw new RespException(
          "OOM command not allowed: it needs "
              + bytes
              + " bytes, and 'maxmemory' is "
              + maxBytes
              + "; store less under one key, or raise maxmemory");
    }
  }

  private RespValue run(KeyCommand command, Request request, boolean counted) {
    long place = locate(request, 1);
    Shard shard = shard(place);
    synchronized (shard) {
      Entry entry = shard.find(request.bytes(1), (int) place);
      if (counted && entry != null) {
        shard.hits++;
      } else if (counted) {
        shard.misses++;
      }
      return command.run(request, shard, (int) place, entry);
    }
  }

  private RespValue locking(long set, Supplier<RespValue> action) {
    if (set == 0) {
      return action.get();
    }
    synchronized (shards[Long.numberOfTrailingZeros(set)]) {
      return locking(set & (set - 1), action);
    }
  }

  /** Evicts the least recently used of a few keys, again and again. The caller holds no lock. */
  private void evict() {
    while (usedBytes.get() > maxBytes) {
      Victim victim = new Victim();
      int first = ThreadLocalRandom.current().nextInt(SHARDS);
      // From several shards, so that a key which is alone in its shard has rivals too.
      for (int i = 0; i < SHARDS && victim.rivals < EVICTION_SAMPLES; i++) {
        victim.sample(shards[(first + i) % SHARDS]);
      }
      victim.evict();
    }
  }

  /** The best key to evict among those seen. Owned by the thread that evicts. */
  private final class Victim {
    int rivals;
    private @Nullable Shard home;
    private @Nullable Entry oldest;
    private long lastUsed = Long.MAX_VALUE;

    void sample(Shard shard) {
      Consumer<Entry> consider =
          entry -> {
            rivals++;
            long used = entry.isExpired() ? Long.MIN_VALUE : entry.lastUsed;
            if (used < lastUsed) {
              home = shard;
              oldest = entry;
              lastUsed = used;
            }
          };
      int before = rivals;
      synchronized (shard) {
        if (shard.table.size() > EVICTION_SAMPLES) {
          shard.table.scan(ThreadLocalRandom.current().nextLong(Table.END), 1, consider);
        }
        if (rivals == before) {
          shard.table.scan(0, EVICTION_SAMPLES, consider);
        }
      }
    }

    @SuppressWarnings("ReferenceEquality") // The key may have been replaced since it was sampled.
    void evict() {
      Shard shard = home;
      if (shard == null || oldest == null) {
        return;
      }
      synchronized (shard) {
        if (usedBytes.get() > maxBytes && shard.table.get(oldest.key, oldest.hash) == oldest) {
          shard.remove(oldest);
          shard.evicted++;
        }
      }
    }
  }
}
