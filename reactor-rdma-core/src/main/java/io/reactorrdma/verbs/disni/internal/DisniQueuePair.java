package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.util.function.Consumer;

/** An {@code ibv_qp} whose state changes are ours to make, not librdmacm's. */
final class DisniQueuePair implements QueuePair {
  /** About how many a driver makes for the two queues. */
  private static final int MAPPINGS = 2;

  private final DisniDevice device;
  private final long id;
  private final DisniCompletionQueue queue;
  private final long sharedQueue;
  private final QueuePairSpec spec;
  private final long handle;
  private final int number;
  private final int maxInline;
  private Consumer<DeviceEvent> handler = event -> {};

  /** Creates the queue pair of an identifier. A {@code sharedQueue} of 0 is none. */
  DisniQueuePair(
      DisniDomain domain, long id, DisniCompletionQueue queue, long sharedQueue, QueuePairSpec spec)
      throws IOException {
    this.device = domain.device;
    this.id = id;
    this.queue = queue;
    this.sharedQueue = sharedQueue;
    this.spec = spec;
    int depth = Math.max(spec.sendDepth(), spec.receiveDepth());
    int maxDepth = device.capabilities().maxDepth();
    if (depth > maxDepth) {
      throw new RdmaException(
          "The device's queues hold %d requests, not %d. Lower queueDepth"
              .formatted(maxDepth, depth));
    }
    int[] granted = new int[2];
    long result =
        Native.createQueuePair(
            id,
            domain.handle(),
            queue.handle,
            sharedQueue,
            spec.sendDepth(),
            spec.receiveDepth(),
            Math.min(spec.inlineBytes(), device.capabilities().maxInline()),
            spec.pieces(),
            granted);
    this.handle = Errors.checkPinning(result, "create a queue pair");
    this.number = granted[0];
    this.maxInline = granted[1];
    device.queuePairs.add(this);
    ProcessLimit.MAPPINGS.add(MAPPINGS);
    device.provider.tracker().opened(ResourceTracker.Kind.QUEUE_PAIR);
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public void onDeviceEvent(Consumer<DeviceEvent> handler) {
    this.handler = handler;
  }

  /** Passes the event on if {@code element}, a handle, is one of ours. */
  void tellIfHit(DeviceEvent event, long element) {
    boolean hit =
        switch (event.type()) {
          case DEVICE_REMOVED -> true;
          case QUEUE_ERROR -> element == queue.handle || element == sharedQueue;
          case QUEUE_PAIR_ERROR, LAST_WQE_REACHED -> element == handle;
          // Retries outlast a port that is down for a moment, and keepalives find one that stays
          // down.
          case PORT_DOWN, PORT_UP, OTHER -> false;
        };
    if (hit) {
      handler.accept(event);
    }
  }

  /** Connects or accepts, and returns 0 or a negated error number. */
  int offer(boolean accept, int readsIn, int readsOut, byte[] data) {
    return Native.offer(
        id, accept, handle, readsIn, readsOut, spec.retryCount(), spec.rnrRetryCount(), data);
  }

  /** Moves to ready-to-send, and returns 0 or a negated error number. */
  int makeReady(int readsIn, int readsOut) {
    return Native.makeReady(
        id,
        handle,
        readsIn,
        readsOut,
        spec.retryCount(),
        spec.rnrRetryCount(),
        spec.trafficClass(),
        spec.ackTimeoutCode(),
        device.attributes.leastAckTimeoutCode());
  }

  @Override
  public void postSends(WorkBatch batch) throws IOException {
    if (batch.size() > 0) {
      queue.countNativeCall();
      queue.posted.postSends(handle, batch, maxInline);
    }
  }

  @Override
  public void postReceives(WorkBatch batch) throws IOException {
    queue.countNativeCall();
    queue.posted.postReceives(handle, false, batch);
  }

  @Override
  public QueuePairSpec query() throws IOException {
    int[] fields = new int[6];
    Errors.check(Native.queryQueuePair(handle, fields), "query the queue pair");
    return new QueuePairSpec(
        fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], maxInline, spec.pieces());
  }

  @Override
  public void fail() {
    Errors.release("the work on a queue pair", () -> Native.failQueuePair(handle));
  }

  @Override
  public void close() {
    device.queuePairs.remove(this);
    ProcessLimit.MAPPINGS.add(-MAPPINGS);
    device.provider.tracker().closed(ResourceTracker.Kind.QUEUE_PAIR);
    Errors.release("a queue pair", () -> Native.destroyQueuePair(handle));
  }
}
