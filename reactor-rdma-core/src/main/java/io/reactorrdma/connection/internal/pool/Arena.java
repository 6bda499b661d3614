package io.reactorrdma.connection.internal.pool;

import io.reactorrdma.internal.memory.JvmMemory;
import io.reactorrdma.internal.memory.NativeMemory;
import io.reactorrdma.verbs.internal.Segments;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The memory behind the channels' allocator. It is ordinary direct memory, so it needs no device
 * and outlives every connection. Each {@link BufferPool} registers the chunks that it is asked to
 * send from. A dropped chunk is freed as soon as no pool has it registered. Thread-safe.
 */
public final class Arena {
  private static final Logger log = LoggerFactory.getLogger(Arena.class);
  private static final int USUAL_CHUNK_BYTES = 4 << 20;
  private static final long USUAL_LIMIT_BYTES = 128 << 20;

  /** What is kept while no pool is open, and so no timer trims. */
  private static final int SPARE_CHUNKS = 2;

  /** The one that channels use. */
  public static final Arena SHARED = within(JvmMemory.MAX_DIRECT_BYTES);

  private final Chunks chunks = new Chunks();
  private final Chunks overflow = new Chunks();
  private final Set<BufferPool> pools = new CopyOnWriteArraySet<>();
  private final int chunkBytes;
  private final int pageBytes;

  /** What the JVM's limit on direct memory allows. No pool raises the limit past it. */
  private final long mostBytes;

  /** The most that it holds with its overflow. */
  private final long totalBytes;

  private long limitBytes;
  private boolean warned;

  /**
   * Set from when the JVM refuses memory until the next trim or pool. Each attempt would wait for
   * the collector, and Netty's pool may still have room.
   */
  private volatile boolean starved;

  /** {@code pageBytes} is a power of two, and divides {@code chunkBytes}. */
  public Arena(int chunkBytes, int pageBytes, long limitBytes) {
    this(chunkBytes, pageBytes, limitBytes, limitBytes, limitBytes);
  }

  private Arena(int chunkBytes, int pageBytes, long limitBytes, long mostBytes, long totalBytes) {
    this.chunkBytes = chunkBytes;
    this.pageBytes = pageBytes;
    this.limitBytes = limitBytes;
    this.mostBytes = mostBytes;
    this.totalBytes = totalBytes;
    overflow.keepSpare(chunkBytes);
  }

  /**
   * Returns an arena for a JVM with this limit on direct memory. Of a small limit it takes a larger
   * share, in smaller chunks, or it could not hold the few messages that are in flight at once.
   */
  static Arena within(long directBytes) {
    long share = Math.max(directBytes / 4, Math.min(directBytes / 2, 8 << 20));
    long most = Math.min(share, Segments.LONGEST_RANGE * 16L);
    long chunk = Math.min(USUAL_CHUNK_BYTES, Long.highestOneBit(Math.max(most / 4, 64 << 10)));
    return new Arena((int) chunk, 4096, Math.min(USUAL_LIMIT_BYTES, most), most, directBytes);
  }

  /** Returns null if the arena is at its limit. */
  @Nullable Span take(int bytes) {
    Span span = chunks.take(bytes);
    return span != null ? span : grow(bytes);
  }

  /**
   * Returns memory past the limit if need be, which no pool registers. Unlike Netty's pool, the
   * arena gives such memory back after a burst. Returns null if direct memory is running out.
   */
  @Nullable Span takeOrOverflow(int bytes) {
    Span span = take(bytes);
    span = span != null ? span : overflow.take(bytes);
    return span != null ? span : growOverflow(bytes);
  }

  private synchronized @Nullable Span growOverflow(int bytes) {
    long size = Math.max(chunkBytes, ((bytes - 1L) / pageBytes + 1) * pageBytes);
    overflow.drop(spare -> true);
    if (starved
        || size > Segments.LONGEST_RANGE
        || chunks.bytes() + overflow.bytes() + size > totalBytes) {
      return null;
    }
    try {
      overflow.add(allocate((int) size, false));
    } catch (OutOfMemoryError full) {
      starved = true;
    }
    return overflow.take(bytes);
  }

  /**
   * Returns whether a holder that keeps its memory for long should take this much, and has this
   * share already.
   */
  public synchronized boolean mayKeep(int bytes, long keptBytes) {
    // With no pool open, a larger chunk would be dropped and made again for each value.
    return keptBytes + footprint(bytes) <= limitBytes / 2
        && (!pools.isEmpty() || bytes <= (long) SPARE_CHUNKS * chunkBytes);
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
    Span span = chunks.take(bytes); // Another thread may have grown it meanwhile.
    if (span != null || starved) {
      return span;
    }
    long size = ((bytes - 1L) / chunkBytes + 1) * chunkBytes;
    if (size > Math.min(limitBytes, Segments.LONGEST_RANGE)) {
      return refuse();
    }
    long before = chunks.bytes();
    chunks.drop(chunk -> chunks.bytes() + size > limitBytes && chunk.memory.capacity() < bytes);
    if (chunks.bytes() < before) {
      pools.forEach(BufferPool::onChunksDropped);
    }
    if (chunks.bytes() + size > limitBytes) {
      return refuse();
    }
    keepUsualSpare();
    try {
      chunks.add(allocate((int) size, true));
    } catch (OutOfMemoryError full) {
      starved = true;
      warnOfDirectLimit();
    }
    return chunks.take(bytes);
  }

  private Chunk allocate(int size, boolean portable) {
    NativeMemory owner = NativeMemory.allocate(size + pageBytes);
    Chunk chunk =
        new Chunk(owner.buffer.alignedSlice(pageBytes).slice(0, size), pageBytes, portable);
    chunk.free =
        () -> {
          owner.free();
          if (portable) { // There is room within the limit again.
            overflow.drop(spare -> true);
          }
        };
    return chunk;
  }

  private @Nullable Span refuse() {
    if (limitBytes == mostBytes && mostBytes < USUAL_LIMIT_BYTES) {
      warnOfDirectLimit();
    }
    return null;
  }

  private void warnOfDirectLimit() {
    if (!warned && pools.stream().anyMatch(BufferPool::copiesOtherMemory)) {
      warned = true;
      log.warn(
          "Some large messages are copied, since the JVM's limit on direct memory ({} MiB) leaves the channels' allocator too little. Raise -XX:MaxDirectMemorySize",
          totalBytes >> 20);
    }
  }

  synchronized void opened(BufferPool pool) {
    limitBytes = Math.max(limitBytes, Math.min(pool.registrableBytes(), mostBytes));
    starved = false;
    pools.add(pool);
    keepUsualSpare();
  }

  synchronized void closed(BufferPool pool) {
    pools.remove(pool);
    keepUsualSpare();
  }

  private void keepUsualSpare() {
    chunks.keepSpare(pools.isEmpty() ? (long) SPARE_CHUNKS * chunkBytes : Long.MAX_VALUE);
  }

  /** Frees every chunk, now or when its last buffer is released, until the arena next grows. */
  public synchronized void keepNothing() {
    if (pools.isEmpty()) {
      chunks.keepSpare(0);
      dropEmpty();
    }
  }

  /** Frees the chunks that are empty now. */
  public void dropEmpty() {
    chunks.drop(chunk -> true);
    overflow.drop(chunk -> true);
    pools.forEach(BufferPool::onChunksDropped);
  }

  void trim() {
    chunks.trim();
    overflow.trim();
    starved = false;
    pools.forEach(BufferPool::onChunksDropped);
  }

  /** Returns how much memory it holds, lent or not. */
  public long bytes() {
    return chunks.bytes() + overflow.bytes();
  }
}
