package io.reactorrdma.verbs.shm;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The owner's side of a shared receive queue. Owned by the I/O loop of its queue pairs. */
final class ShmSharedQueue implements SharedReceiveQueue {
  final int number;
  final int depth;

  /** Those to wake when a sender waits. */
  final Set<ShmQueuePair> users = new HashSet<>();

  private final Census census;
  private final SharedQueueFile file;
  private final long[] ids;
  private final BitSet posted = new BitSet();
  private int count;

  ShmSharedQueue(ShmProvider provider, int depth) throws IOException {
    ShmFolder folder = provider.folder();
    this.number = provider.nextNumber();
    this.depth = depth;
    this.census = provider.census();
    this.file = SharedQueueFile.create(folder.queueFile(folder.name(), number), depth);
    this.ids = new long[depth];
    census.opened(Census.Kind.SHARED_RECEIVE_QUEUE);
  }

  @Override
  public void post(WorkBatch batch) throws IOException {
    int size = batch.take();
    if (size > depth - posted.cardinality()) {
      throw new RdmaException("Cannot post to the shared receive queue: it is full");
    }
    for (int i = 0, ticket = 0; i < size; i++) {
      Work work = batch.get(i);
      ticket = posted.nextClearBit(ticket);
      posted.set(ticket);
      ids[ticket] = work.id;
      file.put(count++, requireNonNull(work.region).remoteKey(), work.offset, work.length, ticket);
    }
    if (file.publishPosted(count)) {
      List.copyOf(users).forEach(ShmQueuePair::wakePeerIfWaiting);
    }
  }

  boolean isPosted(int ticket) {
    return posted.get(ticket);
  }

  /** Frees a receive that a peer has used, and returns its identifier. */
  long redeem(int ticket) {
    posted.clear(ticket);
    return ids[ticket];
  }

  @Override
  public void close() {
    file.close();
    census.closed(Census.Kind.SHARED_RECEIVE_QUEUE);
  }
}
