package io.reactorrdma.verbs.internal;

import io.reactorrdma.internal.memory.PageFaults;
import io.reactorrdma.internal.memory.Pages;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Memory that may be larger than one {@code ByteBuffer}. Large memory has a segment for each GiB,
 * which reaches on into the next, so that any range of up to 1 GiB lies whole in one segment.
 * Thread-safe, as it moves no buffer's position.
 */
public final class Segments {
  /** The longest range that one call may name. */
  public static final int LONGEST_RANGE = 1 << 30;

  private static final int SHIFT = 30;
  private static final VarHandle LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final Object USERS_WORDS = new Object();

  /** Makes one segment. */
  public interface Mapper {
    ByteBuffer map(long offset, int length) throws IOException;
  }

  private final ByteBuffer[] segments;
  private final ByteBuffer[] roots;
  private final long size;

  /** Null for memory of the library's own, which nobody else can take away. */
  private final @Nullable Runnable check;

  private Segments(ByteBuffer[] roots, long size, boolean writable, @Nullable Runnable check) {
    this.roots = roots;
    this.segments =
        writable
            ? roots
            : Arrays.stream(roots).map(ByteBuffer::asReadOnlyBuffer).toArray(ByteBuffer[]::new);
    this.size = size;
    this.check = check;
  }

  public static Segments of(ByteBuffer memory) {
    return new Segments(new ByteBuffer[] {memory}, memory.capacity(), true, null);
  }

  /**
   * Wraps a user's memory. {@code check} runs before each use, and throws if the owner has taken
   * the memory away.
   */
  public static Segments checked(ByteBuffer memory, Runnable check) {
    return new Segments(new ByteBuffer[] {memory}, memory.capacity(), true, check);
  }

  /** Maps memory of the library's own. */
  public static Segments map(long size, Mapper mapper) throws IOException {
    return new Segments(mapEach(size, mapper), size, true, null);
  }

  /** Maps a file that another program may cut short. */
  public static Segments mapFile(long size, Mapper mapper, boolean writable) throws IOException {
    return new Segments(mapEach(size, mapper), size, writable, () -> {});
  }

  private static ByteBuffer[] mapEach(long size, Mapper mapper) throws IOException {
    int count = size <= Integer.MAX_VALUE ? 1 : Math.toIntExact(((size - 1) >> SHIFT) + 1);
    ByteBuffer[] segments = new ByteBuffer[count];
    for (int i = 0; i < count; i++) {
      long offset = (long) i << SHIFT;
      segments[i] = mapper.map(offset, (int) Math.min(size - offset, Integer.MAX_VALUE));
    }
    return segments;
  }

  public long size() {
    return size;
  }

  public boolean isReadOnly() {
    return segments[0].isReadOnly();
  }

  /** Throws {@link IllegalStateException} if the memory's owner has taken it away. */
  public void check() {
    if (check != null) {
      check.run();
    }
  }

  /** Returns the segment for a range that starts at {@code offset}. Do not move its position. */
  public ByteBuffer segment(long offset) {
    check();
    return segments[number(offset)];
  }

  /** Returns where {@code offset} is in its {@link #segment}. */
  public int index(long offset) {
    return (int) (offset - ((long) number(offset) << SHIFT));
  }

  private int number(long offset) {
    return (int) Math.min(offset >> SHIFT, segments.length - 1);
  }

  public ByteBuffer slice(long offset, int length) {
    Objects.checkFromIndexSize(offset, length, size);
    return segment(offset).slice(index(offset), length);
  }

  /** Returns a range as memory of its own, with the same check. */
  public Segments range(long offset, int length) {
    return new Segments(new ByteBuffer[] {slice(offset, length)}, length, true, check);
  }

  /**
   * Copies a range of {@code source} to {@code offset}. It throws {@link IllegalStateException} if
   * either memory has been taken away.
   */
  public void put(long offset, Segments source, long from, int length) {
    copy(
        segment(offset),
        index(offset),
        source.segment(from),
        source.index(from),
        length,
        check != null || source.check != null);
  }

  /** Copies a range of {@code source} to {@code offset}, and moves no position. */
  public void put(long offset, ByteBuffer source, int from, int length) {
    copy(segment(offset), index(offset), source, from, length, check != null);
  }

  /** Copies the bytes at {@code offset} to a range of {@code target}, and moves no position. */
  public void get(long offset, ByteBuffer target, int to, int length) {
    copy(target, to, segment(offset), index(offset), length, check != null);
  }

  private static void copy(
      ByteBuffer target, int to, ByteBuffer source, int from, int length, boolean mayFault) {
    if (mayFault) {
      PageFaults.guard(() -> target.put(to, source, from, length));
    } else {
      target.put(to, source, from, length);
    }
  }

  /** Reads an aligned word in one piece. */
  public long getWord(long offset) {
    if (check == null) {
      return (long) LONG.getVolatile(segment(offset), index(offset));
    }
    long[] word = {0};
    PageFaults.guard(() -> word[0] = (long) LONG.getVolatile(segment(offset), index(offset)));
    return word[0];
  }

  /** Writes an aligned word in one piece. */
  public void putWord(long offset, long value) {
    if (check == null) {
      LONG.setVolatile(segment(offset), index(offset), value);
      return;
    }
    synchronized (USERS_WORDS) {
      PageFaults.guard(() -> LONG.setVolatile(segment(offset), index(offset), value));
    }
  }

  /**
   * Replaces an aligned word as one step, and returns what it held. On a user's memory that holds
   * only against this process, which takes a lock: the JVM would not survive the fault of an atomic
   * instruction.
   */
  public long updateWord(long offset, LongUnaryOperator update) {
    if (check != null) {
      synchronized (USERS_WORDS) {
        long previous = getWord(offset);
        long next = update.applyAsLong(previous);
        if (next != previous) {
          putWord(offset, next);
        }
        return previous;
      }
    }
    long previous;
    do {
      previous = getWord(offset);
    } while (!LONG.compareAndSet(
        segment(offset), index(offset), previous, update.applyAsLong(previous)));
    return previous;
  }

  /** Throws {@link IllegalStateException} if the byte at {@code offset} has been taken away. */
  public void probe(long offset) {
    if (check != null) {
      get(offset, ByteBuffer.allocate(1), 0, 1);
    }
  }

  /**
   * Writes a zero to each page from an offset on, and returns false if the file system had no room
   * for one. For memory of one segment.
   */
  public boolean claimPagesFrom(int offset) {
    ByteBuffer memory = segment(0);
    try {
      PageFaults.guard(
          () -> {
            for (int at = memory.capacity() - 1; at >= offset; at -= Pages.HOST.size()) {
              memory.put(at, (byte) 0);
            }
            memory.put(offset, (byte) 0);
          });
      return true;
    } catch (IllegalStateException full) {
      return false;
    }
  }

  /** Reads a mapped file into memory, so that no event loop will wait for its disk. This blocks. */
  public void load() {
    for (ByteBuffer root : roots) {
      if (root instanceof MappedByteBuffer mapped) {
        PageFaults.guard(mapped::load);
      }
    }
  }

  /** Returns the buffers that every slice keeps reachable. */
  public List<ByteBuffer> roots() {
    return List.of(roots);
  }
}
