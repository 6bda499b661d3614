package io.reactorrdma.endpoint;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A region's bytes as its user sees them.
 *
 * <p>A posted receive cannot be recalled, so the device may write to the buffer of a cancelled one
 * at any time. When a message must be delivered to that very buffer, a copy on the heap, the
 * shadow, stands in for the buffer until the device is done with it.
 *
 * <p>Thread-safe. The caller holds a lease on the memory. With no shadow, nothing takes a lock.
 */
final class ShadowedBytes {
  private final ByteBuffer memory;

  /** By offset. No two overlap. */
  private final TreeMap<Integer, ByteBuffer> shadows = new TreeMap<>();

  private volatile boolean any;

  ShadowedBytes(ByteBuffer memory) {
    this.memory = memory;
  }

  /** Returns whether any of these bytes has a shadow. */
  boolean isShadowed(int offset, int length) {
    if (!any || length == 0) {
      return false;
    }
    synchronized (this) {
      Map.Entry<Integer, ByteBuffer> last = shadows.lowerEntry(offset + length);
      return last != null && last.getKey() + last.getValue().capacity() > offset;
    }
  }

  /** Gives the bytes a shadow, unless some have one already. Returns whether it did. */
  synchronized boolean shadow(int offset, int length) {
    if (isShadowed(offset, length)) {
      return false;
    }
    shadows.put(offset, ByteBuffer.allocate(length).put(0, memory, offset, length));
    any = true;
    return true;
  }

  /** Writes the shadow at this offset back to the memory, and removes it. */
  synchronized void unshadow(int offset) {
    ByteBuffer shadow = Objects.requireNonNull(shadows.remove(offset));
    memory.put(offset, shadow, 0, shadow.capacity());
    any = !shadows.isEmpty();
  }

  /** Fills what remains of {@code target}, without advancing it. */
  void get(int offset, ByteBuffer target) {
    if (any) {
      copy(offset, target, false);
    } else {
      target.put(target.position(), memory, offset, target.remaining());
    }
  }

  /** Copies what remains of {@code source}, without advancing it. */
  void put(int offset, ByteBuffer source) {
    if (any) {
      copy(offset, source, true);
    } else {
      memory.put(offset, source, source.position(), source.remaining());
    }
  }

  private synchronized void copy(int offset, ByteBuffer other, boolean in) {
    int end =
        Objects.checkFromIndexSize(offset, other.remaining(), memory.capacity())
            + other.remaining();
    for (int at = offset; at < end; ) {
      Map.Entry<Integer, ByteBuffer> before = shadows.floorEntry(at);
      ByteBuffer piece;
      if (before != null && at - before.getKey() < before.getValue().capacity()) {
        piece = before.getValue().duplicate().position(at - before.getKey()).slice();
      } else {
        piece = memory.slice(at, Objects.requireNonNullElse(shadows.higherKey(at), end) - at);
      }
      int count = Math.min(piece.capacity(), end - at);
      int index = other.position() + at - offset;
      if (in) {
        piece.put(0, other, index, count);
      } else {
        other.put(index, piece, 0, count);
      }
      at += count;
    }
  }
}
