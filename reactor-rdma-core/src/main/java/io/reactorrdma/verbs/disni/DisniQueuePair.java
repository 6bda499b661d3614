package io.reactorrdma.verbs.disni;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.impl.NatIbvQP;
import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.util.Objects;

/** An {@code ibv_qp} whose state changes are ours to make, not librdmacm's. */
final class DisniQueuePair implements QueuePair {
  /** A device does not say how much it can send inline, so these are tried in turn. */
  private static final int[] INLINE_SIZES = {188, 32, 0};

  private final Census census;
  private final IbvQP queuePair;
  private final long handle;
  private final QueuePairSpec spec;
  private final int maxInline;
  private final long[] records;

  private DisniQueuePair(
      Census census, long handle, QueuePairSpec spec, int maxInline, long[] records)
      throws IOException {
    this.census = census;
    this.queuePair = new NatIbvQP(handle, null);
    this.handle = handle;
    this.spec = spec;
    this.maxInline = maxInline;
    this.records = records;
    census.opened(Census.Kind.QUEUE_PAIR);
  }

  static DisniQueuePair create(
      Census census, long id, DisniDomain domain, DisniCompletionQueue queue, QueuePairSpec spec)
      throws IOException {
    for (int attempt = 0; ; attempt++) {
      int inline = INLINE_SIZES[attempt];
      long result =
          Native.createQueuePair(
              id, domain.handle(), queue.handle(), spec.sendDepth(), spec.receiveDepth(), inline);
      if (result > 0 || inline == 0) {
        long handle = Errors.checkPinning(result, "create a queue pair");
        return new DisniQueuePair(census, handle, spec, inline, queue.postRecords);
      }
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
        spec.trafficClass());
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // The native library has the same enum.
  public void postSends(WorkBatch batch) throws IOException {
    int count = batch.take();
    for (int i = 0; i < count; i++) {
      Work work = batch.get(i);
      int at = i * Native.SEND_WORDS;
      int flags = work.signalled ? IbvSendWR.IBV_SEND_SIGNALED : 0;
      if (work.opcode != Opcode.READ && work.length > 0 && work.length <= maxInline) {
        flags |= IbvSendWR.IBV_SEND_INLINE;
      }
      putLocal(at, work);
      records[at + 3] = pack(work.opcode.ordinal(), flags);
      records[at + 4] = work.remoteAddress;
      records[at + 5] = pack(work.remoteKey, work.immediate);
    }
    if (count > 0) {
      Errors.check(Native.postSends(handle, records, count), "post to the send queue");
    }
  }

  @Override
  public void postReceives(WorkBatch batch) throws IOException {
    int count = batch.take();
    for (int i = 0; i < count; i++) {
      putLocal(i * Native.RECEIVE_WORDS, batch.get(i));
    }
    if (count > 0) {
      Errors.check(Native.postReceives(handle, records, count), "post to the receive queue");
    }
  }

  private void putLocal(int at, Work work) {
    records[at] = work.id;
    if (work.region instanceof DisniRegion region) {
      // An inline send is copied by the processor, where no key protects us.
      Objects.checkFromIndexSize(work.offset, work.length, region.memory().capacity());
      records[at + 1] = region.address() + work.offset;
      records[at + 2] = pack(work.length, region.localKey());
    } else {
      records[at + 1] = 0;
      records[at + 2] = 0;
    }
  }

  private static long pack(int high, int low) {
    return ((long) high << 32) | Integer.toUnsignedLong(low);
  }

  @Override
  public QueuePairSpec query() throws IOException {
    int[] fields = new int[5];
    Errors.check(Native.queryQueuePair(handle, fields), "query the queue pair");
    return new QueuePairSpec(fields[0], fields[1], fields[2], fields[3], fields[4]);
  }

  @Override
  public void fail() {
    Errors.release("the work on a queue pair", () -> Native.failQueuePair(handle));
  }

  @Override
  public void close() {
    queuePair.close();
    census.closed(Census.Kind.QUEUE_PAIR);
    Errors.release("a queue pair", () -> Native.destroyQueuePair(handle));
  }
}
