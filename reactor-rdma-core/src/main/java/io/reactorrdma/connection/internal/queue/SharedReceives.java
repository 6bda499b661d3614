package io.reactorrdma.connection.internal.queue;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.util.stream.IntStream;

/** Keeps a shared receive queue filled, and knows whose each queue pair is. Owned by the loop. */
final class SharedReceives {
  /** Valkey's peers count on 1,024 posted receives, even at the worst moment. */
  private static final int LOW_WATER = SharedGroup.RECEIVES - 256;

  final IntObjectMap<Poller.Attachment> byQueuePair = new IntObjectHashMap<>();

  private final SharedReceiveQueue queue;
  private final Region region;
  private final int[] freeTags = IntStream.range(0, SharedGroup.RECEIVES).toArray();
  private int free = SharedGroup.RECEIVES;

  SharedReceives(SharedReceiveQueue queue, Region region) {
    this.queue = queue;
    this.region = region;
  }

  void used(int tag) {
    freeTags[free++] = tag;
  }

  void refillIfLow(WorkBatch batch) throws IOException {
    if (SharedGroup.RECEIVES - free > LOW_WATER) {
      return;
    }
    while (free > 0) {
      int tag = freeTags[--free];
      batch.addReceive(
          WorkIds.receive(WorkIds.SHARED, tag),
          region,
          (long) tag * SharedGroup.RECEIVE_SIZE,
          SharedGroup.RECEIVE_SIZE);
      if (batch.isFull() || free == 0) {
        queue.post(batch);
      }
    }
  }
}
