package io.reactorrdma.verbs.disni;

import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;

/** An {@code ibv_srq}. */
final class DisniSharedQueue implements SharedReceiveQueue {
  final long handle;

  private final Census census;
  private final long[] records = new long[WorkBatch.CAPACITY * Native.RECEIVE_WORDS];

  DisniSharedQueue(Census census, long handle) {
    this.census = census;
    this.handle = handle;
    census.opened(Census.Kind.SHARED_RECEIVE_QUEUE);
  }

  @Override
  public void post(WorkBatch batch) throws IOException {
    DisniQueuePair.postReceives(handle, true, batch, records);
  }

  @Override
  public void close() {
    census.closed(Census.Kind.SHARED_RECEIVE_QUEUE);
    Errors.release("a shared receive queue", () -> Native.destroySharedQueue(handle));
  }
}
