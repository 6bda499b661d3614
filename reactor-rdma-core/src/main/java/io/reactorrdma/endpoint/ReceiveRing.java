package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.endpoint.Operation.Staging;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The registered buffers in which {@link RdmaEndpoint#messages} receives. A buffer is free again as
 * soon as its message has been copied out. Owned by the endpoint's loop.
 */
final class ReceiveRing {
  /** Two buffers of this length make the largest region. */
  static final int LONGEST_MESSAGE = 1 << 29;

  private static final int BYTES = 256 * 1024;

  final int bufferLength;
  private final Lease lease;
  private final ArrayDeque<Integer> freeOffsets = new ArrayDeque<>();

  /** Takes over memory that was allocated as {@link #spec} says. */
  ReceiveRing(Lease lease, int bufferLength, int queueDepth) {
    this.lease = lease;
    this.bufferLength = bufferLength;
    for (int i = 0; i < buffers(bufferLength, queueDepth); i++) {
      freeOffsets.add(i * bufferLength);
    }
  }

  /** At least two, so that one can fill while the other is being read. */
  static int buffers(int bufferLength, int queueDepth) {
    return Math.max(2, Math.min(queueDepth, BYTES / bufferLength));
  }

  static RegionSpec spec(int bufferLength, int queueDepth) {
    return RegionSpec.of(
        (long) buffers(bufferLength, queueDepth) * bufferLength, Access.LOCAL_WRITE);
  }

  /** Returns a buffer, or null if none is free. */
  @Nullable Staging take() {
    if (freeOffsets.isEmpty() || !lease.acquire()) {
      return null;
    }
    Integer offset = freeOffsets.remove();
    return new Staging(
        lease,
        offset,
        () -> {
          freeOffsets.add(offset);
          lease.release();
        });
  }

  /** Frees the memory once every buffer is back. */
  void close() {
    lease.close();
  }
}
