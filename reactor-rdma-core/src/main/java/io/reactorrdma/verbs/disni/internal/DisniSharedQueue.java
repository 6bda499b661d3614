package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;

/** An {@code ibv_srq}. */
final class DisniSharedQueue implements SharedReceiveQueue {
  final long handle;

  private final ResourceTracker tracker;
  private final Records records;

  DisniSharedQueue(ResourceTracker tracker, Records records, long handle) {
    this.records = records;
    this.tracker = tracker;
    this.handle = handle;
    tracker.opened(ResourceTracker.Kind.SHARED_RECEIVE_QUEUE);
  }

  @Override
  public void post(WorkBatch batch) throws IOException {
    DisniQueuePair.postReceives(handle, true, batch, records);
  }

  @Override
  public void close() {
    tracker.closed(ResourceTracker.Kind.SHARED_RECEIVE_QUEUE);
    Errors.release("a shared receive queue", () -> Native.destroySharedQueue(handle));
  }
}
