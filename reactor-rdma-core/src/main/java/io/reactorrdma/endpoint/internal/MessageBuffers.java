package io.reactorrdma.endpoint.internal;

import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The registered buffers in which {@code RdmaEndpoint.messages} receives. A buffer is free again as
 * soon as its message has been copied out. Owned by the endpoint's loop.
 */
public final class MessageBuffers {
  /** Two buffers of this length make the largest region. */
  public static final int LONGEST_MESSAGE = 1 << 29;

  private static final int BYTES = 256 * 1024;

  public final int bufferLength;
  private final Lease lease;
  private final ArrayDeque<Integer> freeOffsets = new ArrayDeque<>();

  /** Takes over memory that was allocated as {@link #spec} says. */
  public MessageBuffers(Lease lease, int bufferLength, int queueDepth) {
    this.lease = lease;
    this.bufferLength = bufferLength;
    for (int i = 0; i < count(bufferLength, queueDepth); i++) {
      freeOffsets.add(i * bufferLength);
    }
  }

  /** At least two, so that one can fill while the other is being read. */
  public static int count(int bufferLength, int queueDepth) {
    return Math.max(2, Math.min(queueDepth, BYTES / bufferLength));
  }

  public static RegionSpec spec(int bufferLength, int queueDepth) {
    return RegionSpec.of((long) count(bufferLength, queueDepth) * bufferLength, Access.LOCAL_WRITE);
  }

  /** Returns a buffer, or null if none is free. */
  public @Nullable Staging take() {
    if (freeOffsets.isEmpty() || !lease.acquire()) {
      return null;
    }
    Integer offset = freeOffsets.remove();
    return new Staging(
        lease.region(),
        offset,
        () -> {
          freeOffsets.add(offset);
          lease.release();
        });
  }

  /** Frees the memory once every buffer is back. */
  public void close() {
    lease.close();
  }
}
