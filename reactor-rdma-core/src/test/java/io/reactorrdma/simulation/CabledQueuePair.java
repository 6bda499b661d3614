package io.reactorrdma.simulation;

import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/** Holds a simulated queue pair's sends back until their link has carried them. */
final class CabledQueuePair implements QueuePair {
  private static final int CONTROL_BYTES = 32;

  private record Held(Work work, long dueNs) {}

  final Cabling.Nic from;
  boolean dialsRail;

  private final Cabling cabling;
  private final QueuePair queuePair;
  private final Cabling.Nic to;
  private final Queue<Held> held = new ArrayDeque<>();
  private final WorkBatch released = new WorkBatch();
  private Consumer<DeviceEvent> events;
  private boolean releasing;
  private boolean failed;
  private boolean gone;

  CabledQueuePair(
      Cabling cabling, QueuePair queuePair, SimLoop loop, Cabling.Nic from, Cabling.Nic to) {
    this.cabling = cabling;
    this.queuePair = queuePair;
    this.from = from;
    this.to = to;
    cabling.queuePairs.add(this);
    cabling.world.addThread(
        () -> !releasing && isDue(),
        () -> {
          releasing = true;
          loop.execute(this::release);
        });
  }

  boolean hasLink() {
    return cabling.reaches(from, to);
  }

  private boolean isDue() {
    return !held.isEmpty()
        && !gone
        && (failed || (hasLink() && held.element().dueNs <= cabling.world.nanoTime()));
  }

  @Override
  public void postSends(WorkBatch batch) {
    for (int i = 0, count = batch.take(); i < count; i++) {
      Work work = batch.get(i).copy();
      long ns = work.length > CONTROL_BYTES ? work.length * from.nsPerBlock : 0;
      from.freeAtNs = Math.max(from.freeAtNs, cabling.world.nanoTime()) + ns / cabling.blockBytes;
      held.add(new Held(work, from.freeAtNs));
    }
  }

  private void release() {
    releasing = false;
    while (isDue()) {
      Work work = held.remove().work;
      Work again = released.addSend(work.id, work.opcode, work.signalled);
      again.remote(work.remoteAddress, work.remoteKey).immediate(work.immediate);
      if (work.pieces == null) {
        again.local(work.region, work.offset, work.length);
      } else {
        // Without their buffers, which the world would count as unread for ever after a flush.
        again.local(
            work.pieces.stream()
                .map(piece -> new Piece(piece.region(), piece.offset(), piece.length()))
                .toList());
      }
      try {
        queuePair.postSends(released);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Fails it, as its device would. After a removal, completions that were not polled are lost. */
  void strike(DeviceEvent.Type type) {
    cabling
        .fabric
        .control()
        .execute(
            () -> {
              if (cabling.queuePairs.contains(this)) {
                fail();
                events.accept(new DeviceEvent(type, from.card.device(), "struck"));
              }
            });
  }

  @Override
  public void postReceives(WorkBatch batch) throws IOException {
    queuePair.postReceives(batch);
  }

  @Override
  public int number() {
    return queuePair.number();
  }

  @Override
  public void onDeviceEvent(Consumer<DeviceEvent> handler) {
    events = handler;
    queuePair.onDeviceEvent(handler);
  }

  @Override
  public QueuePairSpec query() throws IOException {
    return queuePair.query();
  }

  @Override
  public void fail() {
    failed = true;
    queuePair.fail();
  }

  @Override
  public void detach() {
    gone = true;
    queuePair.detach();
  }

  @Override
  public void close() {
    gone = true;
    cabling.queuePairs.remove(this);
    queuePair.close();
  }
}
