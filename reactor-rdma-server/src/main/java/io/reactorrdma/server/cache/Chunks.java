package io.reactorrdma.server.cache;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledDirectByteBuf;
import io.reactorrdma.internal.JvmMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The memory of one cache, in chunks of one size that its shards take and give back. Chunks are
 * direct while the JVM's limit leaves room, and otherwise arrays on the heap. Thread-safe.
 */
final class Chunks {
  /** Under 256 KiB, so that no collector gives a chunk on the heap a region of its own. */
  static final int BYTES = 31 * Pages.BYTES;

  /** How many unused chunks a cache keeps for its next writes. */
  static final int KEPT = 4;

  private static final Logger log = LoggerFactory.getLogger(Cache.class);
  private static final long RELEASE_DELAY_MS = 1000;
  private static final long TRIM_AFTER_BYTES = 16 << 20;

  // The JVM's limits are for the whole process, so these count the chunks of every cache.
  private static final AtomicLong directBytes = new AtomicLong();
  private static final AtomicLong heapBytes = new AtomicLong();

  /** A piece of memory. Whoever gives a chunk back must keep no reference to its memory. */
  record Chunk(ByteBuffer memory, @Nullable ByteBuf direct) {}

  private final long maxDirectBytes;
  private final ArrayDeque<Chunk> spare = new ArrayDeque<>();
  private final AtomicLong heldBytes = new AtomicLong();
  private volatile boolean directFailed;
  private boolean releasing;

  /** The most that has been held since the C library last returned memory to the system. */
  private long peakBytes;

  /** Chunks are direct while those of all caches together stay within {@code maxDirectBytes}. */
  Chunks(long maxDirectBytes) {
    this.maxDirectBytes = maxDirectBytes;
  }

  /** Returns how much of the heap the chunks of all caches take. */
  static long heapBytes() {
    return heapBytes.get();
  }

  boolean mayBeDirect() {
    return maxDirectBytes > 0;
  }

  /** Returns the size of this cache's chunks, used or spare. */
  long heldBytes() {
    return heldBytes.get();
  }

  /** Returns a chunk, which may still hold the bytes of its last user. */
  Chunk take() {
    synchronized (this) {
      if (!spare.isEmpty()) {
        return spare.removeLast();
      }
    }
    Chunk chunk = allocateDirect();
    if (chunk == null) {
      chunk = new Chunk(ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN), null);
      heapBytes.addAndGet(BYTES);
    }
    heldBytes.addAndGet(BYTES);
    return chunk;
  }

  /** Takes a chunk back. Unless it is needed again soon, another thread frees it. */
  synchronized void give(Chunk chunk) {
    spare.addLast(chunk);
    peakBytes = Math.max(peakBytes, heldBytes.get());
    if (spare.size() > KEPT && !releasing) {
      // Freeing is too slow for an event loop: from Java 25, each call interrupts every thread.
      Thread thread = new Thread(null, this::releaseLater, "reactor-rdma-cache-release", 0, false);
      thread.setDaemon(true);
      try {
        thread.start();
        releasing = true;
      } catch (OutOfMemoryError e) {
        log.debug("Cannot start a thread to free the cache's spare memory", e);
      }
    }
  }

  /** Frees every spare chunk, on the calling thread. */
  void releaseAll() {
    release(0);
    synchronized (this) {
      notifyAll();
    }
  }

  private @Nullable Chunk allocateDirect() {
    if (directBytes.addAndGet(BYTES) <= maxDirectBytes && !directFailed) {
      try {
        // Not through an allocator: a leak detector would report the chunks of a dropped cache.
        ByteBuf buffer = new UnpooledDirectByteBuf(UnpooledByteBufAllocator.DEFAULT, BYTES, BYTES);
        return new Chunk(buffer.nioBuffer(0, BYTES).order(ByteOrder.LITTLE_ENDIAN), buffer);
      } catch (OutOfMemoryError e) {
        // The JDK collects and sleeps before it gives up, so asking again would stall every write.
        directFailed = true;
        log.warn(
            "Direct memory has run out, so the cache grows on the heap;"
                + " raise -XX:MaxDirectMemorySize. {}",
            e.getMessage());
      }
    }
    directBytes.addAndGet(-BYTES);
    return null;
  }

  private void releaseLater() {
    do {
      pause();
      release(KEPT);
      if (isTrimDue()) {
        JvmMemory.trimNativeHeap();
      }
    } while (hasMoreToRelease());
  }

  @SuppressWarnings("WaitNotInLoop") // Waking early only frees the chunks sooner.
  private synchronized void pause() {
    try {
      if (spare.size() > KEPT) {
        wait(RELEASE_DELAY_MS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void release(int kept) {
    for (Chunk chunk; (chunk = removeSpare(kept)) != null; ) {
      ByteBuf direct = chunk.direct();
      if (direct != null) {
        direct.release();
        directFailed = false;
      }
      (direct != null ? directBytes : heapBytes).addAndGet(-BYTES);
      heldBytes.addAndGet(-BYTES);
    }
  }

  private synchronized @Nullable Chunk removeSpare(int kept) {
    return spare.size() > kept ? spare.removeFirst() : null;
  }

  private synchronized boolean isTrimDue() {
    boolean due = peakBytes - heldBytes.get() >= TRIM_AFTER_BYTES;
    if (due) {
      peakBytes = 0;
    }
    return due;
  }

  private synchronized boolean hasMoreToRelease() {
    releasing = spare.size() > KEPT;
    return releasing;
  }
}
