package io.reactorrdma.server.cache.internal.storage;

import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.memory.NativeHeap;
import io.reactorrdma.internal.memory.NativeMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.scheduler.Schedulers;

/**
 * The memory of one cache, in chunks of one size that its shards take and give back. Chunks are
 * direct while the JVM's limit leaves room, and otherwise arrays on the heap. Thread-safe.
 */
public final class Chunks {
  /** Under 256 KiB, so that no collector gives a chunk on the heap a region of its own. */
  static final int BYTES = 31 * Pages.BYTES;

  /** How many unused chunks a cache keeps for its next writes. */
  static final int KEPT = 4;

  private static final Logger log = LoggerFactory.getLogger("io.reactorrdma.server.cache.Cache");

  // The JVM's limits are for the whole process, so these count the chunks of every cache.
  private static final AtomicLong directBytes = new AtomicLong();
  private static final AtomicLong heapBytes = new AtomicLong();

  /** A piece of memory. Whoever gives a chunk back must keep no reference to its memory. */
  record Chunk(ByteBuffer memory, @Nullable NativeMemory direct) {}

  private final long maxDirectBytes;
  private final ArrayDeque<Chunk> spare = new ArrayDeque<>();
  private final AtomicLong heldBytes = new AtomicLong();
  private volatile boolean directFailed;
  private @Nullable Disposable nextRelease;

  /** Chunks are direct while those of all caches together stay within {@code maxDirectBytes}. */
  public Chunks(long maxDirectBytes) {
    this.maxDirectBytes = maxDirectBytes;
  }

  /** Returns how much of the heap the chunks of all caches take. */
  public static long heapBytes() {
    return heapBytes.get();
  }

  boolean mayBeDirect() {
    return maxDirectBytes > 0;
  }

  /** Returns the size of this cache's chunks, used or spare. */
  public long heldBytes() {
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
    if (spare.size() > KEPT && nextRelease == null) {
      try {
        // Freeing is too slow for an event loop: from Java 25, each call interrupts every thread.
        nextRelease = LibrarySchedulers.BLOCKING.schedule(() -> release(KEPT), 1, TimeUnit.SECONDS);
      } catch (OutOfMemoryError e) {
        log.debug("Cannot start a thread to free the cache's spare memory", e);
      }
    }
  }

  /** Frees every spare chunk, on the calling thread. */
  void releaseAll() {
    synchronized (this) {
      if (nextRelease != null) {
        nextRelease.dispose();
      }
    }
    release(0);
  }

  private @Nullable Chunk allocateDirect() {
    if (directBytes.addAndGet(BYTES) <= maxDirectBytes && !directFailed) {
      try {
        NativeMemory direct = NativeMemory.allocate(BYTES);
        return new Chunk(direct.buffer.order(ByteOrder.LITTLE_ENDIAN), direct);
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

  private void release(int kept) {
    for (Chunk chunk; (chunk = removeSpare(kept)) != null; ) {
      NativeMemory direct = chunk.direct();
      if (direct != null) {
        direct.free();
        directFailed = false;
      }
      (direct != null ? directBytes : heapBytes).addAndGet(-BYTES);
      heldBytes.addAndGet(-BYTES);
    }
    if (!Schedulers.isInNonBlockingThread()) {
      NativeHeap.trimIfDue();
    }
  }

  private synchronized @Nullable Chunk removeSpare(int kept) {
    if (spare.size() > kept) {
      return spare.removeFirst();
    }
    nextRelease = null;
    return null;
  }
}
