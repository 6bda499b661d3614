package io.reactorrdma.server.cache;

import static io.reactorrdma.server.cache.Slots.NONE;

import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;

/** Makes room by evicting the least recently used of a few keys, again and again. Thread-safe. */
final class Eviction {
  private static final int SAMPLES = 8;

  private final Shard[] shards;
  private final Budget budget;

  /** The number of shards is a power of two. */
  Eviction(Shard[] shards, Budget budget) {
    this.shards = shards;
    this.budget = budget;
  }

  /** Evicts until this many more bytes would fit, or no key is left. The caller holds no lock. */
  void makeRoom(long bytes) {
    long limit = budget.maxBytes - bytes;
    while (budget.usedBytes() > limit) {
      Victim victim = new Victim();
      int first = ThreadLocalRandom.current().nextInt(shards.length);
      // From two shards at least, so that one with older keys gives up more of them.
      int share = shards.length == 1 ? SAMPLES : SAMPLES / 2;
      for (int i = 0; i < shards.length && (i < 2 || victim.rivals < SAMPLES); i++) {
        victim.sample(shards[(first + i) & (shards.length - 1)], share);
      }
      if (victim.entry == NONE) {
        return;
      }
      victim.evictIfOver(limit);
    }
  }

  /** The best key to evict among those seen. Owned by the thread that evicts. */
  private final class Victim implements IntConsumer {
    int rivals;
    int entry = NONE;

    private Shard sampled = shards[0];
    private Shard home = shards[0];
    private int now;
    private int hash;
    private int stamp;
    private long age = -1;

    void sample(Shard shard, int count) {
      synchronized (shard) {
        sampled = shard;
        now = budget.clock();
        shard.table.sample(count, this);
      }
    }

    @Override
    public void accept(int rival) {
      Records records = sampled.records;
      int used = records.stamp(rival);
      long idle = records.isExpired(rival) ? Long.MAX_VALUE : Integer.toUnsignedLong(now - used);
      rivals++;
      if (idle > age) {
        home = sampled;
        entry = rival;
        hash = records.hash(rival);
        stamp = used;
        age = idle;
      }
    }

    void evictIfOver(long limit) {
      Shard shard = home;
      synchronized (shard) {
        // The key may have been used, moved or removed since it was sampled.
        if (budget.usedBytes() > limit
            && shard.table.contains(entry, hash)
            && shard.records.stamp(entry) == stamp) {
          try {
            shard.remove(entry);
            shard.evicted++;
          } catch (Error e) {
            shard.abandon();
            throw e;
          } finally {
            shard.settle();
          }
        }
      }
    }
  }
}
