package io.reactorrdma.endpoint.internal.pool;

import io.netty.util.internal.PlatformDependent;
import io.reactorrdma.verbs.internal.Segments;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory behind the channels' allocator. It is the JVM's ordinary direct memory, so it needs no
 * device and outlives every connection. Each {@link BufferPool} registers the chunks that it is
 * asked to send from. The garbage collector frees a dropped chunk. Thread-safe.
 */
public final class Arena {
  private static final long MOST_BYTES =
      Math.min(Segments.LONGEST_RANGE * 16L, PlatformDependent.maxDirectMemory() / 4);

  /** The one that channels use. */
  public static final Arena SHARED = new Arena(4 << 20, 4096, Math.min(128 << 20, MOST_BYTES));

  /** What is kept while no pool is open, and so no timer trims. */
  private static final int SPARE_CHUNKS = 2;

  private final Chunks chunks = new Chunks();
  private final int chunkBytes;
  private final int pageBytes;
  private long limitBytes;
  private int pools;

  /** {@code pageBytes} is a power of two, and divides {@code chunkBytes}. */
  public Arena(int chunkBytes, int pageBytes, long limitBytes) {
    this.chunkBytes = chunkBytes;
    this.pageBytes = pageBytes;
    this.limitBytes = limitBytes;
    chunks.keepSpare((long) SPARE_CHUNKS * chunkBytes);
  }

  /** Returns null if the arena is at its limit. */
  @Nullable Span take(int bytes) {
    Span span = chunks.take(bytes);
    return span != null ? span : grow(bytes);
  }

  /**
   * Returns whether a holder that keeps its memory for long should take this much, and has this
   * share already.
   */
  public synchronized boolean mayKeep(int bytes, long keptBytes) {
    // With no pool open, a larger chunk would be dropped and made again for each value.
    return keptBytes + footprint(bytes) <= limitBytes / 2
        && (pools > 0 || bytes <= (long) SPARE_CHUNKS * chunkBytes);
  }

  /**
   * Returns how much of the chunks a buffer takes, with its share of the end that its like cannot
   * use.
   */
  public long footprint(int bytes) {
    long whole = ((bytes - 1L) / chunkBytes + 1) * chunkBytes;
    return whole / (whole / (((bytes - 1L) / pageBytes + 1) * pageBytes));
  }

  private synchronized @Nullable Span grow(int bytes) {
    long size = ((bytes - 1L) / chunkBytes + 1) * chunkBytes;
    if (size > Math.min(limitBytes, Segments.LONGEST_RANGE)) {
      return null;
    }
    if (chunks.bytes() + size > limitBytes) {
      chunks.drop(chunk -> chunk.memory.capacity() < bytes);
    }
    if (chunks.bytes() + size <= limitBytes) {
      try {
        ByteBuffer memory =
            ByteBuffer.allocateDirect((int) size + pageBytes).alignedSlice(pageBytes);
        chunks.add(new Chunk(memory.slice(0, (int) size), pageBytes, true));
      } catch (OutOfMemoryError full) {
        // Each such attempt waits for the collector, and Netty's pool may still have room.
        limitBytes = chunks.bytes();
      }
    }
    return chunks.take(bytes);
  }

  /** A pool has opened that could register this many bytes. */
  synchronized void poolOpened(long registrableBytes) {
    limitBytes = Math.max(limitBytes, Math.min(registrableBytes, MOST_BYTES));
    pools++;
    chunks.keepSpare(Long.MAX_VALUE);
  }

  synchronized void poolClosed() {
    if (--pools == 0) {
      chunks.keepSpare((long) SPARE_CHUNKS * chunkBytes);
    }
  }

  void trim() {
    chunks.trim();
  }

  /** Returns how much memory it holds, lent or not. */
  public long bytes() {
    return chunks.bytes();
  }
}
