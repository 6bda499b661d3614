package io.reactorrdma.connection.internal.pool;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lends memory from a list of chunks. It takes the first place that fits, so the last chunks fall
 * idle when less is needed. Thread-safe.
 */
final class Chunks {
  private final List<Chunk> chunks = new ArrayList<>();
  private long bytes;
  private long spareBytes = Long.MAX_VALUE;

  synchronized void add(Chunk chunk) {
    chunks.add(chunk);
    bytes += chunk.memory.capacity();
  }

  synchronized long bytes() {
    return bytes;
  }

  /** Returns whether this many bytes are free, in however many places. */
  synchronized boolean hasFree(long wanted) {
    long free = 0;
    for (int i = chunks.size() - 1; i >= 0 && free < wanted; i--) {
      free += chunks.get(i).freeBytes();
    }
    return free >= wanted;
  }

  synchronized @Nullable Span take(int length) {
    for (int i = 0; i < chunks.size(); i++) {
      Chunk chunk = chunks.get(i);
      int offset = chunk.take(length);
      if (offset >= 0) {
        return new Span(
            chunk,
            offset,
            chunk.memory.slice(offset, length),
            () -> giveBack(chunk, offset, length));
      }
    }
    return null;
  }

  private void giveBack(Chunk chunk, int offset, int length) {
    synchronized (this) {
      chunk.giveBack(offset, length);
      if (!chunk.isEmpty() || bytes <= spareBytes) {
        return;
      }
    }
    dropSurplus();
  }

  /** Keeps no more than this many bytes of empty chunks, from now on. */
  void keepSpare(long most) {
    synchronized (this) {
      spareBytes = most;
    }
    dropSurplus();
  }

  private void dropSurplus() {
    long[] spare = {0};
    drop(chunk -> (spare[0] += chunk.memory.capacity()) > spareBytes);
  }

  synchronized void retire(Chunk chunk) {
    chunk.retired = true;
  }

  /** Drops the empty chunks from which nothing has been lent since the last call. */
  void trim() {
    drop(chunk -> !chunk.used);
    synchronized (this) {
      chunks.forEach(chunk -> chunk.used = !chunk.isEmpty());
    }
  }

  /**
   * Drops each empty chunk that passes the test, which runs under the lock. The chunks are freed
   * outside it, since that can be slow.
   */
  void drop(Predicate<Chunk> test) {
    List<Chunk> dropped = new ArrayList<>();
    synchronized (this) {
      for (Iterator<Chunk> each = chunks.iterator(); each.hasNext(); ) {
        Chunk chunk = each.next();
        if (chunk.isEmpty() && test.test(chunk)) {
          each.remove();
          bytes -= chunk.memory.capacity();
          chunk.dropped = true;
          dropped.add(chunk);
        }
      }
    }
    dropped.forEach(Chunk::release);
  }
}
