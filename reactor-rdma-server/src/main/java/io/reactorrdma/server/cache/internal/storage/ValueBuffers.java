package io.reactorrdma.server.cache.internal.storage;

import io.netty.buffer.ByteBuf;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.reactorrdma.connection.internal.pool.Arena;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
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

  /** Consecutive handles would be neighbours in the map, and each removal would search them all. */
  private static final int HANDLE_STEP = 0x9e3779b9;

  private final IntObjectMap<ByteBuf> buffers = new IntObjectHashMap<>();
  private int lastHandle;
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
    do {
      lastHandle += HANDLE_STEP;
    } while (buffers.containsKey(lastHandle));
    buffers.put(lastHandle, buffer.retain());
    count(1, buffer.readableBytes());
    return lastHandle;
  }

  /** Returns a buffer without retaining it. Its indexes must not be moved. */
  ByteBuf get(int handle) {
    return buffers.get(handle);
  }

  void remove(int handle) {
    release(buffers.remove(handle));
  }

  void clear() {
    if (!buffers.isEmpty()) {
      buffers.values().forEach(this::release);
      buffers.clear();
      Arena.SHARED.dropEmpty();
    }
  }

  private void release(ByteBuf buffer) {
    count(-1, buffer.readableBytes());
    buffer.release();
  }

  private void count(int sign, int length) {
    usedBytes += sign * sizeOf(length);
    footprint.addAndGet(sign * Arena.SHARED.footprint(length));
  }
}
