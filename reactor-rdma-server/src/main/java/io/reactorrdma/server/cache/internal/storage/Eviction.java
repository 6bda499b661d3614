package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;

/**
 * Makes room by evicting the least recently used of a few sampled keys, again and again.
 *
 * <p>Each sampled key costs a read from main memory, and those reads would be most of the work of a
 * SET. The keys in one page are cheap to read, so those beside a victim that are older still are
 * evicted next, with no new sample. Thread-safe.
 */
final class Eviction {
  private static final int SAMPLES = 8;

  private final Shard[] shards;
  private final Budget budget;
  private final Victims[] victims;

  /** Those of the shard that won the last sample. */
  private volatile Victims next;

  /** The number of shards is a power of two. */
  Eviction(Shard[] shards, Budget budget) {
    this.shards = shards;
    this.budget = budget;
    this.victims = Arrays.stream(shards).map(Victims::new).toArray(Victims[]::new);
    this.next = victims[0];
  }

  /** Evicts until this many more bytes would fit, or no key is left. The caller holds no lock. */
  void makeRoom(long bytes) {
    long limit = budget.maxBytes - bytes;
    while (budget.usedBytes() > limit) {
      if (!next.evictOne(limit) && !chooseVictims()) {
        return;
      }
    }
  }

  /** Returns false if there is no key. */
  private boolean chooseVictims() {
    Sample sample = new Sample();
    int first = ThreadLocalRandom.current().nextInt(shards.length);
    // From two shards at least, so that one with older keys gives up more of them.
    int share = shards.length == 1 ? SAMPLES : SAMPLES / 2;
    for (int i = 0; i < shards.length && (i < 2 || sample.size < SAMPLES); i++) {
      sample.add((first + i) & (shards.length - 1), share);
    }
    if (sample.oldest == NONE) {
      return false;
    }
    victims[sample.home].choose(sample.oldest, sample.hash, sample.stamp);
    next = victims[sample.home];
    return true;
  }

  private static long age(int stamp, int now) {
    return Integer.toUnsignedLong(now - stamp);
  }

  /** The best key to evict among those seen. Owned by the thread that evicts. */
  private final class Sample implements IntConsumer {
    int size;
    int home;
    int oldest = NONE;
    int hash;
    int stamp;

    private long greatestAge = -1;
    private int sampled;
    private int now;

    void add(int shard, int count) {
      synchronized (shards[shard]) {
        sampled = shard;
        now = budget.clock();
        shards[shard].table.sample(count, this);
      }
    }

    @Override
    public void accept(int entry) {
      Records records = shards[sampled].records;
      long age = records.isExpired(entry) ? Long.MAX_VALUE : age(records.stamp(entry), now);
      size++;
      if (age > greatestAge) {
        greatestAge = age;
        home = sampled;
        oldest = entry;
        hash = records.hash(entry);
        stamp = records.stamp(entry);
      }
    }
  }

  /** The keys of one shard that go next: at most a page of them. Guarded by that shard's lock. */
  private final class Victims {
    private final Shard shard;

    /** The address, the hash code and the stamp of each key. */
    private int[] stack = new int[3];

    private int top;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the reads.
    private int prefetched;

    Victims(Shard shard) {
      this.shard = shard;
    }

    void choose(int victim, int hash, int stamp) {
      Records records = shard.records;
      synchronized (shard) {
        if (!isUnchanged(victim, hash, stamp)) {
          return;
        }
        int now = budget.clock();
        // An expired victim may be young, so then only other expired keys are as good.
        long age = records.isExpired(victim) ? Long.MAX_VALUE : age(stamp, now);
        top = 0;
        push(victim);
        shard.forEachBeside(
            victim,
            entry -> {
              if (age(records.stamp(entry), now) > age || records.isExpired(entry)) {
                push(entry);
              }
            });
        prefetch();
      }
    }

    /**
     * Reads the bucket of each key, and then its first record. Unlike the reads of one removal
     * after another, these do not wait for each other, so the processor fetches them together.
     */
    private void prefetch() {
      int bits = 0;
      for (int i = 0; i < top; i += 3) {
        bits |= shard.table.first(stack[i + 1]);
      }
      for (int i = 0; i < top; i += 3) {
        bits |= shard.records.next(shard.table.first(stack[i + 1]));
      }
      prefetched = bits;
    }

    /** Returns false if none is left. */
    boolean evictOne(long limit) {
      synchronized (shard) {
        if (top == 0) {
          return false;
        } else if (budget.usedBytes() > limit) {
          top -= 3;
          if (isUnchanged(stack[top], stack[top + 1], stack[top + 2])) {
            evict(stack[top]);
          }
        }
        return true;
      }
    }

    private void evict(int entry) {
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

    /** A key may have been used, moved or removed since it was chosen. */
    private boolean isUnchanged(int entry, int hash, int stamp) {
      return shard.table.contains(entry, hash) && shard.records.stamp(entry) == stamp;
    }

    private void push(int entry) {
      if (top == stack.length) {
        stack = Arrays.copyOf(stack, 2 * top);
      }
      stack[top++] = entry;
      stack[top++] = shard.records.hash(entry);
      stack[top++] = shard.records.stamp(entry);
    }
  }
}
