package io.reactorrdma.endpoint.internal;

import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Segments;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A region's bytes as its user sees them.
 *
 * <p>A posted receive cannot be recalled, so the device may write to the buffer of a cancelled one
 * at any time. When a message must be delivered to that very buffer, a copy on the heap, the
 * shadow, stands in for the buffer until the device is done with it. A user who reads the memory in
 * place would not see the shadow, so memory that is exposed in that way gets none.
 *
 * <p>Thread-safe. The caller holds a lease on the memory. With no shadow, no copy takes a lock.
 */
public final class ShadowedBytes {
  private final Segments memory;

  /** By offset. No two overlap. */
  private final TreeMap<Long, ByteBuffer> shadows = new TreeMap<>();

  private volatile boolean any;
  private boolean exposed;

  ShadowedBytes(Segments memory, boolean exposed) {
    this.memory = memory;
    this.exposed = exposed;
  }

  /** Returns whether any of these bytes has a shadow. */
  public boolean isShadowed(long offset, int length) {
    if (!any || length == 0) {
      return false;
    }
    synchronized (this) {
      Map.Entry<Long, ByteBuffer> last = shadows.lowerEntry(offset + length);
      return last != null && last.getKey() + last.getValue().capacity() > offset;
    }
  }

  /** Returns the bytes themselves, and allows no new shadow from now on. */
  public synchronized ByteBuffer expose(long offset, int length) {
    ByteBuffer bytes = memory.slice(offset, length);
    if (isShadowed(offset, length)) {
      throw new IllegalStateException(
          "A cancelled receive is still posted on these bytes, so they cannot be used in place. Copy them with get");
    }
    exposed = true;
    return bytes;
  }

  /** Gives the bytes a shadow, unless some have one already. Returns whether it did. */
  public synchronized boolean shadow(long offset, int length) throws RdmaException {
    if (isShadowed(offset, length)) {
      return false;
    }
    if (exposed) {
      throw new RdmaException(
          "A cancelled receive is still posted on this buffer, which is used in place, so a later message could overwrite this one. The message waits for a receive in another buffer");
    }
    ByteBuffer shadow = ByteBuffer.allocate(length);
    memory.get(offset, shadow, 0, length);
    shadows.put(offset, shadow);
    any = true;
    return true;
  }

  /** Writes the shadow at this offset back to the memory, and removes it. */
  public synchronized void unshadow(long offset) {
    ByteBuffer shadow = Objects.requireNonNull(shadows.remove(offset));
    memory.put(offset, shadow, 0, shadow.capacity());
    any = !shadows.isEmpty();
  }

  /** Fills what remains of {@code target}, without advancing it. */
  public void get(long offset, ByteBuffer target) {
    copy(offset, target, false);
  }

  /** Copies what remains of {@code source}, without advancing it. */
  public void put(long offset, ByteBuffer source) {
    copy(offset, source, true);
  }

  private void copy(long offset, ByteBuffer other, boolean in) {
    Objects.checkFromIndexSize(offset, other.remaining(), memory.size());
    if (any) {
      copyWithShadows(offset, other, in);
    } else {
      copyMemory(offset, other, other.position(), other.remaining(), in);
    }
  }

  private void copyMemory(long offset, ByteBuffer other, int index, int length, boolean in) {
    int done = 0;
    do {
      int count = Math.min(length - done, Segments.LONGEST_RANGE);
      if (in) {
        memory.put(offset + done, other, index + done, count);
      } else {
        memory.get(offset + done, other, index + done, count);
      }
      done += count;
    } while (done < length);
  }

  private synchronized void copyWithShadows(long offset, ByteBuffer other, boolean in) {
    long end = offset + other.remaining();
    for (long at = offset; at < end; ) {
      int index = other.position() + (int) (at - offset);
      Map.Entry<Long, ByteBuffer> before = shadows.floorEntry(at);
      int count;
      if (before != null && at - before.getKey() < before.getValue().capacity()) {
        ByteBuffer shadow = before.getValue();
        int within = (int) (at - before.getKey());
        count = (int) Math.min(shadow.capacity() - within, end - at);
        if (in) {
          shadow.put(within, other, index, count);
        } else {
          other.put(index, shadow, within, count);
        }
      } else {
        count = (int) (Math.min(Objects.requireNonNullElse(shadows.higherKey(at), end), end) - at);
        copyMemory(at, other, index, count, in);
      }
      at += count;
    }
  }
}
