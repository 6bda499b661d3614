package io.reactorrdma.verbs.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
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

  /** Makes one segment. */
  public interface Mapper {
    ByteBuffer map(long offset, int length) throws IOException;
  }

  private final ByteBuffer[] segments;
  private final ByteBuffer[] roots;
  private final long size;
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

  /** {@code check} runs before each use, and throws if the memory's owner has taken it away. */
  public static Segments checked(ByteBuffer memory, Runnable check) {
    return new Segments(new ByteBuffer[] {memory}, memory.capacity(), true, check);
  }

  public static Segments map(long size, Mapper mapper, boolean writable) throws IOException {
    int count = size <= Integer.MAX_VALUE ? 1 : Math.toIntExact(((size - 1) >> SHIFT) + 1);
    ByteBuffer[] segments = new ByteBuffer[count];
    for (int i = 0; i < count; i++) {
      long offset = (long) i << SHIFT;
      segments[i] = mapper.map(offset, (int) Math.min(size - offset, Integer.MAX_VALUE));
    }
    return new Segments(segments, size, writable, null);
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

  /** Copies a range of {@code source} to {@code offset}. */
  public void put(long offset, Segments source, long from, int length) {
    segment(offset).put(index(offset), source.segment(from), source.index(from), length);
  }

  /** Returns the buffers that every slice keeps reachable. */
  public List<ByteBuffer> roots() {
    return List.of(roots);
  }
}
