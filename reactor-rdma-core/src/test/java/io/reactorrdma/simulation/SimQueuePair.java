package io.reactorrdma.simulation;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * A simulated queue pair. It reads a request's bytes as late, and acknowledges it as much later, as
 * the world likes. Only a polled signalled completion frees send slots.
 */
final class SimQueuePair extends Handle implements QueuePair {
  SimQueuePair peer;
  boolean canReceive;
  boolean canSend;
  boolean mustHearFirst;

  private final SimDomain domain;
  private final SimCompletionQueue completions;
  private final QueuePairSpec spec;
  private final boolean shared;
  private final boolean places = world.oneIn(3);
  private final int number;
  private final Queue<Work> receives;
  private final Queue<Work> unsent = new ArrayDeque<>();
  private final Queue<Work> unacknowledged = new ArrayDeque<>();
  private Consumer<DeviceEvent> events = event -> {};
  private int receiveSlotsUsed;

  private int sendsPosted;
  private int sendsFinished;
  private int sendsFreed;
  private boolean failed;
  private boolean cut;
  private boolean removed;
  private boolean hasHadData;
  private boolean owesLastWqe;
  private boolean detached;

  SimQueuePair(
      SimDomain domain, SimCompletionQueue queue, SimDomain.Receives common, QueuePairSpec spec) {
    super(domain.provider, ResourceTracker.Kind.QUEUE_PAIR);
    this.domain = domain;
    this.completions = queue;
    this.spec = spec;
    this.shared = common != null;
    this.receives = shared ? common.posted : new ArrayDeque<>();
    this.number = provider.queuePairNumbers.nextClearBit(1);
    provider.queuePairNumbers.set(number);
    domain.members++;
    provider.queuePairs.add(this);
    world.addDevicePart(this::canTransmit, () -> transmit(unsent.remove()));
    world.addDevicePart(
        () -> isUp() && !cut && !unacknowledged.isEmpty(),
        () -> finishSend(unacknowledged.remove(), CompletionStatus.SUCCESS));
    world.addDevicePart(this::canFlush, this::flush);
  }

  private boolean isUp() {
    return !failed && !closed;
  }

  /** From now on nothing gets through either way, and nobody is told. */
  void cut() {
    cut = true;
    if (peer != null) {
      peer.cut = true;
    }
  }

  /** It fails by itself. A device that has been removed flushes nothing. */
  void breakDown(boolean removal) {
    if (isUp()) {
      owesLastWqe = true;
      failed = true;
      removed = removal;
      DeviceEvent.Type type =
          removal ? DeviceEvent.Type.DEVICE_REMOVED : DeviceEvent.Type.QUEUE_PAIR_ERROR;
      events.accept(new DeviceEvent(type, "sim", "injected"));
    }
  }

  boolean hasUnpolledData() {
    return isUp() && completions.holdsDataFor(number);
  }

  private void useOnLoop() {
    useOn(completions.loop);
    world.check(!detached, "a queue pair was used after its loop had let go of it");
  }

  @Override
  public void postSends(WorkBatch batch) throws IOException {
    useOnLoop();
    int count = batch.take();
    provider.dataStep("postSends");
    world.check(canSend, "a send was posted before the connection was established");
    sendsPosted += count;
    world.check(sendsPosted - sendsFreed <= spec.sendDepth(), "the send queue overflowed");
    for (int i = 0; i < count; i++) {
      unsent.add(batch.get(i).copy());
      if (batch.get(i).pieces != null) {
        batch.get(i).pieces.forEach(piece -> world.unread.merge(piece.buffer(), 1, Integer::sum));
      }
      world.check(
          !batch.get(i).opcode.hasImmediate() || !provider.capabilities().runsOverTcp(),
          "an immediate was posted to a device that has none");
    }
    world.check(!mustHearFirst, "an iWARP server sent before its client");
    world.letDevicesAct();
  }

  @Override
  public void postReceives(WorkBatch batch) throws IOException {
    useOnLoop();
    int count = batch.take();
    provider.dataStep("postReceives");
    receiveSlotsUsed += count;
    world.check(receiveSlotsUsed <= spec.receiveDepth(), "the receive queue overflowed");
    for (int i = 0; i < count; i++) {
      receives.add(batch.get(i).copy());
    }
  }

  @Override
  public boolean place(ByteBuf source, int index, int length, long address, int key) {
    useOnLoop();
    if (!places || !unsent.isEmpty() || cut || !isUp() || !peer.isUp() || world.oneIn(5)) {
      return false;
    }
    source.getBytes(index, peer.target(address, key, length));
    return true;
  }

  private boolean canTransmit() {
    return !unsent.isEmpty()
        && isUp()
        && !cut
        && peer.isUp()
        && peer.canReceive
        && (!findsNoReceive(unsent.element()) || provider.capabilities().runsOverTcp());
  }

  private boolean findsNoReceive(Work work) {
    return work.opcode.usesReceive() && peer.receives.isEmpty();
  }

  private void transmit(Work work) {
    world.check(!findsNoReceive(work), "a message found no receive on a device that never retries");
    world.throwFinding();
    peer.mustHearFirst = false;
    world.note(
        Situation.COUNTED_RECEIVES_RUN_OUT,
        work.opcode.usesReceive()
            && peer.receives.size() <= 2
            && provider.capabilities().runsOverTcp());
    Work receive = work.opcode.usesReceive() ? peer.receives.remove() : null;
    if (work.length > 0 && work.opcode.isSend()) {
      world.check(work.length <= receive.length, "a message was longer than its receive");
      gather(work, peer.local(receive.region, receive.offset, work.length));
    } else if (work.opcode == Opcode.READ) {
      local(work.region, work.offset, work.length)
          .put(peer.target(work.remoteAddress, work.remoteKey, work.length));
    } else if (work.length > 0) {
      gather(work, peer.target(work.remoteAddress, work.remoteKey, work.length));
    }
    if (receive != null) {
      world.note(
          Situation.IDLE_CREDIT_RETURNED,
          work.opcode == Opcode.SEND && work.length == 0 && peer.hasHadData);
      peer.hasHadData |= work.pieces != null;
      world.note(Situation.MESSAGE_BEFORE_ESTABLISHED, !peer.canSend);
      world.note(
          Situation.CREDIT_WHILE_SLOTS_ARE_FULL,
          work.opcode.isSend() && peer.spec.sendDepth() == 4 && peer.unacknowledged.size() >= 2);
      peer.finishReceive(receive, CompletionStatus.SUCCESS, work);
    }
    unacknowledged.add(work);
  }

  private void gather(Work work, ByteBuffer target) {
    if (work.pieces == null) {
      target.put(local(work.region, work.offset, work.length));
      return;
    }
    world.check(work.pieces.size() <= spec.pieces(), "a request named too many buffers");
    for (Piece piece : work.pieces) {
      world.note(Situation.SENT_IN_PLACE, piece.buffer() != null);
      world.note(
          Situation.STAGED_AND_IN_PLACE_TOGETHER, piece.buffer() == null && work.pieces.size() > 1);
      world.unread.compute(piece.buffer(), (buffer, count) -> count == 1 ? null : count - 1);
      world.check(
          piece.buffer() == null || piece.buffer().refCnt() > 0,
          "the device read a buffer that had been released");
      target.put(local(piece.region(), piece.offset(), piece.length()));
    }
  }

  private ByteBuffer local(Region region, long offset, int length) {
    SimDomain.Memory memory = (SimDomain.Memory) region;
    world.check(
        !memory.closed && memory.domain.equals(domain), "the device touched memory not its own");
    return memory.bytes.slice((int) offset, length);
  }

  private ByteBuffer target(long address, int key, int length) {
    SimDomain.Memory memory = provider.regions.get(key);
    long offset = address - memory.address();
    world.check(
        !memory.closed
            && memory.domain.equals(domain)
            && memory.remotelyWritable
            && offset >= 0
            && offset + length <= memory.bytes.capacity(),
        "a write missed the peer's window");
    return memory.bytes.slice((int) offset, length);
  }

  private void finishReceive(Work receive, CompletionStatus status, Work sent) {
    completions.add(
        new SimCompletionQueue.Entry(
            receive.id,
            status,
            sent.opcode,
            sent.length,
            sent.immediate,
            number,
            () -> receiveSlotsUsed--));
  }

  private void finishSend(Work work, CompletionStatus status) {
    int finished = ++sendsFinished;
    if (work.signalled || status != CompletionStatus.SUCCESS) {
      completions.add(
          new SimCompletionQueue.Entry(
              work.id, status, Opcode.SEND, 0, 0, number, () -> sendsFreed = finished));
    }
  }

  private boolean canFlush() {
    return failed
        && !closed
        && !removed
        && (sendsFinished < sendsPosted || (shared ? owesLastWqe : !receives.isEmpty()));
  }

  private void flush() {
    if (sendsFinished < sendsPosted) {
      Work work = unacknowledged.isEmpty() ? unsent.remove() : unacknowledged.remove();
      finishSend(work, CompletionStatus.FLUSHED);
    } else if (shared) {
      owesLastWqe = false;
      events.accept(new DeviceEvent(DeviceEvent.Type.LAST_WQE_REACHED, "sim", "last WQE"));
    } else {
      while (!receives.isEmpty()) {
        Work receive = receives.remove();
        finishReceive(receive, CompletionStatus.FLUSHED, receive);
      }
    }
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public void onDeviceEvent(Consumer<DeviceEvent> handler) {
    events = handler;
  }

  @Override
  public QueuePairSpec query() {
    return spec;
  }

  @Override
  public void fail() {
    useOn(provider.control());
    owesLastWqe |= !failed;
    failed = true;
  }

  @Override
  public void detach() {
    useOnLoop();
    detached = true;
  }

  /** Completions that have not been polled stay in their queue, as they do on Soft-RoCE. */
  @Override
  public void close() {
    free();
    domain.members--;
    provider.queuePairNumbers.clear(number);
  }
}
