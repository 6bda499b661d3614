package io.reactorrdma.server.cache.internal.storage;

import io.reactorrdma.resp.RespException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How much memory the keys of all shards may take, and how much they do. A small write goes ahead
 * and evicts afterwards. A large one must claim its room first, or it could double the memory that
 * a full cache holds. Thread-safe.
 */
public final class Budget {
  /** The growth above which a write is large, and by which claims may pass the limit. */
  static final int SMALL_WRITE_BYTES = 128 * 1024;

  /** Ends a command that has changed nothing yet, so that it can run again after eviction. */
  static final class NoRoom extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final long bytes;

    NoRoom(long bytes) {
      super(null, null, false, false);
      this.bytes = bytes;
    }
  }

  public final long maxBytes;
  private final AtomicLong usedBytes = new AtomicLong();

  /** Time, for eviction, counted in writes that took memory. It may wrap around. */
  private final AtomicInteger clock = new AtomicInteger();

  Budget(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  static RespException tooLarge(long bytes, String limit) {
    return new RespException("OOM command not allowed: it needs " + bytes + " bytes, and " + limit);
  }

  public long usedBytes() {
    return usedBytes.get();
  }

  void charge(long bytes) {
    usedBytes.addAndGet(bytes);
  }

  /** Refuses what could not be kept even with all else evicted. */
  public void checkFits(long bytes) {
    if (bytes > maxBytes) {
      throw tooLarge(
          bytes, "'maxmemory' is " + maxBytes + "; store less under one key, or raise maxmemory");
    }
  }

  /** Charges for a large write before it happens, or throws {@link NoRoom}. */
  void claim(long bytes) {
    long used;
    do {
      used = usedBytes.get();
      // Without the margin, other threads' small writes could take the room each time it was made.
      if (used + bytes > maxBytes + SMALL_WRITE_BYTES) {
        throw new NoRoom(bytes);
      }
    } while (!usedBytes.compareAndSet(used, used + bytes));
  }

  int clock() {
    return clock.get();
  }

  int tick() {
    return clock.incrementAndGet();
  }
}
