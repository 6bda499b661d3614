package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * All the keys, in shards that each have a lock. A command on several keys takes their locks in
 * ascending order, so every command is atomic and none can deadlock. Thread-safe.
 */
public final class Keyspace {
  /** As many as a long has bits, so a set of shards is a long. */
  private static final int MAX_SHARDS = 64;

  /** Each shard has partly filled pages and a partly filled chunk, so a small cache has few. */
  private static final long LEAST_BYTES_PER_SHARD = 16 << 20;

  /** A command on the key in word 1, called with that key's shard locked. */
  public interface KeyCommand {
    /** Runs the command. The entry is {@code NONE} if there is no such key. */
    RespValue run(Request request, Shard shard, int hash, int entry);
  }

  public final Budget budget;
  public final Chunks chunks;

  private final SipHash hasher = SipHash.withRandomKey();
  private final Shard[] shards;
  private final Eviction eviction;

  public Keyspace(long maxBytes, Chunks chunks) {
    this.budget = new Budget(maxBytes);
    this.chunks = chunks;
    long count = Math.max(1, Math.min(MAX_SHARDS, maxBytes / LEAST_BYTES_PER_SHARD));
    shards = new Shard[(int) Long.highestOneBit(count)];
    Sweeper sweeper = new Sweeper(shards);
    Arrays.setAll(shards, i -> new Shard(chunks, budget, hasher, sweeper::ensureRunning));
    eviction = new Eviction(shards, budget);
  }

  /** Returns an action that frees all memory for good. It does not keep this keyspace alive. */
  public Runnable disposer() {
    Shard[] all = shards;
    Chunks memory = chunks;
    return () -> {
      for (Shard shard : all) {
        shard.dispose();
      }
      memory.releaseAll();
    };
  }

  /** Returns a key's place: its shard above bit 32, and its hash code in that shard below. */
  public long locate(Request request, int word) {
    long mask = (shards.length - 1L) << 32 | ((1 << Shard.DATABASE_SHIFT) - 1);
    long database = (long) request.session().database() << Shard.DATABASE_SHIFT;
    return (hasher.hash(request.bytes(word)) & mask) | database;
  }

  public Shard shard(long place) {
    return shards[(int) (place >>> 32)];
  }

  /** Returns the entry for a word, or {@code NONE}. The caller holds its lock. */
  public int find(Request request, int word, long place) {
    return shard(place).find(request.bytes(word), (int) place);
  }

  /** Returns the handler of a command that takes no more memory, and counts as a hit or a miss. */
  public Function<Request, RespValue> reading(KeyCommand command) {
    return request -> run(command, request, true);
  }

  /** Returns the handler of a command that may take memory. */
  public Function<Request, RespValue> writing(KeyCommand command) {
    return evicting(request -> run(command, request, false));
  }

  /** Returns the handler of a command that holds the locks of every {@code step}th word from 1. */
  public Function<Request, RespValue> lockingKeys(int step, Function<Request, RespValue> command) {
    return evicting(
        request -> {
          long set = 0;
          for (int word = 1; word < request.size(); word += step) {
            set |= 1L << (locate(request, word) >>> 32);
          }
          return locking(set, () -> command.apply(request));
        });
  }

  /** Returns a handler that evicts after a command, and before it if the command asks for room. */
  public Function<Request, RespValue> evicting(Function<Request, RespValue> command) {
    return request -> {
      while (true) {
        try {
          RespValue reply = command.apply(request);
          eviction.makeRoom(0);
          return reply;
        } catch (Budget.NoRoom needed) {
          eviction.makeRoom(needed.bytes);
        }
      }
    };
  }

  /** Runs an action on each shard while holding the locks of all. */
  public void lockingAll(Consumer<Shard> action) {
    locking(
        -1L >>> (MAX_SHARDS - shards.length),
        () -> {
          Arrays.stream(shards).forEach(action);
          return RespValue.ok();
        });
  }

  public long sum(ToLongFunction<Shard> count) {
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
  public long scan(long cursor, long count, ObjIntConsumer<Shard> visitor) {
    long end = shards.length * Table.END;
    long[] left = {count};
    long next = cursor;
    while (left[0] > 0 && next >= 0 && next < end) {
      Shard shard = shard(next);
      IntConsumer counting =
          entry -> {
            visitor.accept(shard, entry);
            left[0]--;
          };
      long within = next % Table.END;
      synchronized (shard) {
        next += shard.table.scan(within, left[0], counting) - within;
      }
    }
    return next >= 0 && next < end ? next : 0;
  }

  private RespValue run(KeyCommand command, Request request, boolean counted) {
    long place = locate(request, 1);
    Shard shard = shard(place);
    synchronized (shard) {
      try {
        int entry = shard.find(request.bytes(1), (int) place);
        if (counted && entry != NONE) {
          shard.hits++;
        } else if (counted) {
          shard.misses++;
        }
        return command.run(request, shard, (int) place, entry);
      } catch (Error e) {
        shard.abandon();
        throw e;
      } finally {
        shard.settle();
      }
    }
  }

  private RespValue locking(long set, Supplier<RespValue> action) {
    if (set == 0) {
      return action.get();
    }
    Shard shard = shards[Long.numberOfTrailingZeros(set)];
    synchronized (shard) {
      try {
        return locking(set & (set - 1), action);
      } catch (Error e) {
        shard.abandon();
        throw e;
      } finally {
        shard.settle();
      }
    }
  }
}
