package io.reactorrdma.server.cache.internal.storage;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.connection.internal.pool.Arena;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The large strings of one shard, each in a buffer of the channels' allocator, from which a reply
 * leaves with no copy. A record names its buffer by a handle. A reply holds a reference of its own,
 * so a buffer's bytes never change once they are stored. Guarded by the lock of its shard.
 */
public final class ValueBuffers {
  /** The length from which the RDMA channel sends a buffer in place. */
  public static final int MIN_BYTES = 32 * 1024;

  /** The allocator lends whole pages. */
  private static final int PAGE_BYTES = 4096;

  /** How much of the allocator's memory the buffers of all caches make unavailable. */
  private static final AtomicLong footprint = new AtomicLong();

  private @Nullable ByteBuf[] buffers = {};

  /** The first {@code freeCount} are the handles that name no buffer. */
  private int[] free = {};

  private int freeCount;
  private long usedBytes;

  /** Returns the memory that a string of this length takes in a buffer. */
  static long sizeOf(int length) {
    return ((long) length + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  }

  /**
   * Returns a copy that may be stored, for the caller to release, or null if there is no room.
   * Shards that copy at the same moment may pass the limit by one value each.
   */
  static @Nullable ByteBuf tryCopy(ByteBuf value) {
    int length = value.readableBytes();
    if (!Arena.SHARED.mayKeep(length, footprint.get())) {
      return null;
    }
    ByteBuf copy = PoolAllocator.INSTANCE.tryAllocate(length);
    return copy == null ? null : copy.writeBytes(value, value.readerIndex(), length);
  }

  /** Returns what the buffers of all caches take from the allocator. */
  static long totalBytes() {
    return footprint.get();
  }

  public long usedBytes() {
    return usedBytes;
  }

  /** Retains a buffer from {@link #tryCopy}, and returns its handle. */
  int add(ByteBuf buffer) {
    if (freeCount == 0) {
      grow();
    }
    int handle = free[--freeCount];
    buffers[handle] = buffer.retain();
    count(1, buffer.readableBytes());
    return handle;
  }

  /** Returns a buffer without retaining it. Its indexes must not be moved. */
  ByteBuf get(int handle) {
    return Objects.requireNonNull(buffers[handle]);
  }

  void remove(int handle) {
    ByteBuf buffer = get(handle);
    buffers[handle] = null;
    free[freeCount++] = handle;
    count(-1, buffer.readableBytes());
    buffer.release();
  }

  void clear() {
    if (usedBytes == 0) {
      return;
    }
    for (int handle = 0; handle < buffers.length; handle++) {
      if (buffers[handle] != null) {
        remove(handle);
      }
    }
    Arena.SHARED.dropEmpty();
  }

  private void count(int sign, int length) {
    usedBytes += sign * sizeOf(length);
    footprint.addAndGet(sign * Arena.SHARED.footprint(length));
  }

  private void grow() {
    int old = buffers.length;
    int capacity = Math.max(8, 2 * old);
    free = new int[capacity];
    buffers = Arrays.copyOf(buffers, capacity);
    for (int handle = capacity - 1; handle >= old; handle--) {
      free[freeCount++] = handle;
    }
  }
}
