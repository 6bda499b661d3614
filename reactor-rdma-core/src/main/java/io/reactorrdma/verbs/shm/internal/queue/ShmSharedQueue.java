package io.reactorrdma.verbs.shm.internal.queue;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The owner's side of a shared receive queue. Owned by the I/O loop of its queue pairs. */
public final class ShmSharedQueue implements SharedReceiveQueue {
  /** A receive that is still out after the queue has turned over this often will not be back. */
  private static final int TURNS_UNTIL_LOST = 2;

  final int number;
  final int depth;

  /** Those to wake when a sender waits. */
  final Set<ShmQueuePair> users = new HashSet<>();

  private final ResourceTracker tracker;
  private final Path path;
  private final SharedQueueFile file;
  private final long[] ids;
  private final BitSet posted = new BitSet();

  /** For each ticket, the count when it was posted. */
  private final int[] places;

  private int count;
  private int knownTaken;
  private int countAtLastAudit;
  private volatile int lost;

  ShmSharedQueue(ResourceTracker tracker, ShmFolder folder, int depth) throws IOException {
    this.number = folder.newNumber();
    this.depth = depth;
    this.tracker = tracker;
    this.path = folder.queueFile(folder.name(), number);
    this.file = SharedQueueFile.create(path, depth);
    this.ids = new long[depth];
    this.places = new int[depth];
    tracker.opened(ResourceTracker.Kind.SHARED_RECEIVE_QUEUE);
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
      places[ticket] = count;
      file.put(
          count++, requireNonNull(work.region).remoteKey(), (int) work.offset, work.length, ticket);
    }
    if (file.publishPosted(count)) {
      List.copyOf(users).forEach(ShmQueuePair::wakePeerIfWaiting);
    }
    if (count - countAtLastAudit >= depth) {
      countAtLastAudit = count;
      lost = (int) posted.stream().filter(this::isLost).count();
    }
  }

  private boolean isLost(int ticket) {
    return Integer.compareUnsigned(count - places[ticket], TURNS_UNTIL_LOST * depth) > 0;
  }

  @Override
  public boolean isReachable() {
    return Files.exists(path);
  }

  @Override
  public int lostReceives() {
    return lost;
  }

  /**
   * Returns whether a sender may have the receive. If a corrupt notice could redeem one that is
   * still in the queue, the connection that later took it would be the one to fail.
   */
  boolean isPosted(int ticket) {
    if (!posted.get(ticket)) {
      return false;
    }
    if (places[ticket] - knownTaken >= 0) {
      knownTaken = file.taken();
    }
    return places[ticket] - knownTaken < 0;
  }

  /** Frees a receive that a peer has used, and returns its identifier. */
  long redeem(int ticket) {
    posted.clear(ticket);
    return ids[ticket];
  }

  @Override
  public void close() {
    file.close();
    tracker.closed(ResourceTracker.Kind.SHARED_RECEIVE_QUEUE);
  }
}
