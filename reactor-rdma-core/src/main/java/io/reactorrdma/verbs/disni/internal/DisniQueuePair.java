package io.reactorrdma.verbs.disni.internal;

import static java.util.Objects.requireNonNull;

import com.ibm.disni.verbs.IbvSendWR;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An {@code ibv_qp} whose state changes are ours to make, not librdmacm's. */
final class DisniQueuePair implements QueuePair {
  /** About how many a driver makes for the two queues. */
  private static final int MAPPINGS = 2;

  private final ResourceTracker tracker;

  private final long handle;
  private final QueuePairSpec spec;
  private final int maxInline;
  private final Records records;
  private final DisniCompletionQueue queue;

  private final AsyncEvents events;
  private final long queueHandle;
  private final long sharedHandle;
  private final int leastAckTimeoutCode;
  private final int number;
  private Consumer<DeviceEvent> handler = event -> {};

  DisniQueuePair(
      ResourceTracker tracker,
      DisniDevice device,
      long id,
      DisniDomain domain,
      DisniCompletionQueue queue,
      @Nullable DisniSharedQueue shared,
      QueuePairSpec spec)
      throws IOException {
    this.queueHandle = queue.handle();
    this.sharedHandle = shared == null ? 0 : shared.handle;
    int[] inline = new int[1];
    long result =
        Native.createQueuePair(
            id,
            domain.handle(),
            queueHandle,
            sharedHandle,
            spec.sendDepth(),
            spec.receiveDepth(),
            Math.min(spec.inlineBytes(), device.capabilities().maxInline()),
            spec.pieces(),
            inline);
    this.handle = Errors.checkPinning(result, "create a queue pair");
    this.tracker = tracker;
    this.events = device.events;

    this.spec = spec;
    this.maxInline = inline[0];
    this.records = queue.postRecords;
    this.queue = queue;
    this.leastAckTimeoutCode = device.attributes.leastAckTimeoutCode;
    this.number = Native.queuePairNumber(handle);
    events.queuePairs.add(this);
    ProcessLimit.MAPPINGS.add(MAPPINGS);
    tracker.opened(ResourceTracker.Kind.QUEUE_PAIR);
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
          case QUEUE_ERROR -> element == queueHandle || element == sharedHandle;
          case QUEUE_PAIR_ERROR, LAST_WQE_REACHED -> element == handle;
          // Retries outlast a port that is down for a moment, and probes find one that stays down.
          case PORT_DOWN, PORT_UP, OTHER -> false;
        };
    if (hit) {
      handler.accept(event);
    }
  }

  long handle() {
    return handle;
  }

  QueuePairSpec spec() {
    return spec;
  }

  /** Moves to ready-to-send, and returns 0 or a negated error number. */
  int makeReady(long id, int readsIn, int readsOut) {
    return Native.makeReady(
        id,
        handle,
        readsIn,
        readsOut,
        spec.retryCount(),
        spec.rnrRetryCount(),
        spec.trafficClass(),
        spec.ackTimeoutCode(),
        leastAckTimeoutCode);
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // The native library has the same enum.
  public void postSends(WorkBatch batch) throws IOException {
    int count = batch.take();
    for (int i = 0; i < count; i++) {
      Work work = batch.get(i);
      int at = i * Native.SEND_WORDS;
      int flags = work.signalled ? IbvSendWR.IBV_SEND_SIGNALED : 0;
      if (work.fenced) {
        // Never inline: the processor would copy the bytes now, before the fence.
        flags |= IbvSendWR.IBV_SEND_FENCE;
      } else if (!work.opcode.fetches()
          && work.window == null
          && work.length > 0
          && work.length <= maxInline
          && work.region instanceof DisniRegion region
          && region.allowsInline()) {
        flags |= IbvSendWR.IBV_SEND_INLINE;
      }
      putLocal(records, at, work, i);
      records.put(at + 3, pack(work.opcode.ordinal(), flags));
      records.put(at + 4, work.remoteAddress);
      if (work.window instanceof DisniWindow window) {
        records.put(at + 5, pack(window.remoteKey(), window.accessFlags()));
        records.put(at + 6, window.handle());
        records.put(at + 7, ((DisniRegion) requireNonNull(work.region)).handle());
      } else {
        records.put(at + 5, pack(work.remoteKey, work.immediate));
        records.put(at + 6, work.operand);
        records.put(at + 7, work.swap);
      }
    }
    if (count > 0) {
      queue.countNativeCall();
      int result = Native.postSends(handle, records.address, count);
      // An iWARP connection is closing then, and its event will say how.
      if (result != -Errors.ENOTCONN) {
        Errors.check(result, "post to the send queue");
      }
    }
  }

  @Override
  public void postReceives(WorkBatch batch) throws IOException {
    queue.countNativeCall();
    postReceives(handle, false, batch, records);
  }

  static void postReceives(long queue, boolean shared, WorkBatch batch, Records records)
      throws IOException {
    int count = batch.take();
    for (int i = 0; i < count; i++) {
      putLocal(records, i * Native.RECEIVE_WORDS, batch.get(i), i);
    }
    if (count > 0) {
      Errors.check(
          Native.postReceives(queue, shared, records.address, count), "post to the receive queue");
    }
  }

  private static void putLocal(Records records, int at, Work work, int place) {
    records.put(at, work.id);
    List<Piece> pieces = work.pieces;
    if (pieces != null) {
      int list = WorkBatch.CAPACITY * Native.SEND_WORDS + place * Piece.MOST * Native.PIECE_WORDS;
      records.put(at + 1, list);
      records.put(at + 2, pack(Native.LISTED, pieces.size()));
      for (int i = 0; i < pieces.size(); i++) {
        Piece piece = pieces.get(i);
        DisniRegion region = (DisniRegion) requireNonNull(piece.region());
        putBuffer(records, list + i * Native.PIECE_WORDS, region, piece.offset(), piece.length());
      }
    } else if (work.region instanceof DisniRegion region) {
      putBuffer(records, at + 1, region, work.offset, work.length);
    } else {
      records.put(at + 1, 0);
      records.put(at + 2, 0);
    }
  }

  private static void putBuffer(
      Records records, int at, DisniRegion region, long offset, int length) {
    // An inline send is copied by the processor, where no key protects us.
    Objects.checkFromIndexSize(offset, length, region.bytes().size());
    records.put(at, region.address() + offset);
    records.put(at + 1, pack(length, region.localKey()));
  }

  private static long pack(int high, int low) {
    return ((long) high << 32) | Integer.toUnsignedLong(low);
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

    events.queuePairs.remove(this);
    ProcessLimit.MAPPINGS.add(-MAPPINGS);
    tracker.closed(ResourceTracker.Kind.QUEUE_PAIR);
    Errors.release("a queue pair", () -> Native.destroyQueuePair(handle));
  }
}
