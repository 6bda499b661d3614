package io.reactorrdma.connection.internal.pool;

import io.netty.util.AbstractReferenceCounted;
import io.netty.util.IllegalReferenceCountException;
import java.nio.ByteBuffer;
import java.util.BitSet;

/**
 * One piece of memory that is registered as a whole, and lent in pages. Guarded by its {@link
 * Chunks}, but for its reference count: that list holds one reference, and so does each
 * registration, so the memory is freed only when no buffer and no device can use it.
 */
final class Chunk extends AbstractReferenceCounted {
  final ByteBuffer memory;
  final int pageBytes;

  /** Whether it is the arena's and within its limit, so that any pool may register it. */
  final boolean portable;

  /** Whether anything has been lent from it since it was last looked at for trimming. */
  boolean used = true;

  /** Whether it lends no more. */
  boolean retired;

  /** Set for good once it is empty and has left its list. Any thread may read it. */
  volatile boolean dropped;

  /** Frees the memory, on the thread that releases the last reference. */
  volatile Runnable free = () -> {};

  private final BitSet lent = new BitSet();
  private final int pages;
  private int freePages;

  Chunk(ByteBuffer memory, int pageBytes, boolean portable) {
    this.memory = memory;
    this.pageBytes = pageBytes;
    this.portable = portable;
    this.pages = memory.capacity() / pageBytes;
    this.freePages = pages;
  }

  /**
   * Lends the first run of free pages that holds this many bytes, and returns its offset, or -1.
   */
  int take(int bytes) {
    int count = pagesFor(bytes);
    if (retired || count > freePages) {
      return -1;
    }
    for (int first = lent.nextClearBit(0); first + count <= pages; ) {
      int next = lent.nextSetBit(first);
      if (next < 0 || next - first >= count) {
        lent.set(first, first + count);
        freePages -= count;
        used = true;
        return first * pageBytes;
      }
      first = lent.nextClearBit(next);
    }
    return -1;
  }

  void giveBack(int offset, int bytes) {
    lent.clear(offset / pageBytes, offset / pageBytes + pagesFor(bytes));
    freePages += pagesFor(bytes);
  }

  private int pagesFor(int bytes) {
    return (bytes - 1) / pageBytes + 1;
  }

  /** Any thread: takes a reference, or returns false if the memory has been freed. */
  boolean tryRetain() {
    try {
      retain();
      return true;
    } catch (IllegalReferenceCountException freed) {
      return false;
    }
  }

  @Override
  protected void deallocate() {
    free.run();
  }

  @Override
  public Chunk touch(Object hint) {
    return this;
  }

  boolean isEmpty() {
    return freePages == pages;
  }

  long freeBytes() {
    return retired ? 0 : (long) freePages * pageBytes;
  }
}
