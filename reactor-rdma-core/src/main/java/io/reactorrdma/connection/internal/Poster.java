package io.reactorrdma.connection.internal;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.connection.internal.queue.Poller;
import io.reactorrdma.connection.internal.queue.WorkIds;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.internal.loop.NoInline;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;

/**
 * Posts a connection's work in batches, and counts the completions still due. Owned by its loop.
 */
public final class Poster {
  private final RcConnection connection;
  private final Poller poller;
  private final QueuePair queuePair;
  private final Poller.Attachment attachment;
  private final long idBase;
  private final Fences fences = new Fences();
  private int awaited;

  Poster(RcConnection connection, QueuePair queuePair, Poller.Attachment attachment) {
    this.connection = connection;
    this.poller = connection.poller;
    this.queuePair = queuePair;
    this.attachment = attachment;
    this.idBase = attachment.base;
  }

  /** Says that the peer's memory with this key will be used. */
  public void expect(int remoteKey) {
    queuePair.expect(remoteKey);
  }

  /** Returns whether a send may name {@linkplain QueuePair#readsAnyMemory any memory}. */
  public boolean readsAnyMemory() {
    return queuePair.readsAnyMemory();
  }

  /** Copies straight into the peer's memory, if {@linkplain QueuePair#place the provider can}. */
  public boolean place(ByteBuf source, int index, int length, long remoteAddress, int remoteKey) {
    boolean placed = queuePair.place(source, index, length, remoteAddress, remoteKey);
    connection.tally().add(Count.BYTES_SENT, placed ? length : 0);
    return placed;
  }

  /** Adds a send, to be filled in, to the batch that {@link #postSends} posts. */
  public Work addSend(Opcode opcode, int tag, boolean signalled) {
    if (poller.batch.isFull()) {
      postSends();
    }
    if (signalled) {
      awaited++;
      connection.tally().add(Count.SIGNALLED_SENDS, 1);
    }
    Work work = poller.batch.addSend(WorkIds.send(idBase, tag, signalled), opcode, signalled);
    work.fenced = fences.add(opcode, signalled);
    return work;
  }

  public void addReceive(int tag, Region region, long offset, int length) {
    addReceive(tag).local(region, offset, length);
  }

  /** Adds a receive, whose buffers are to be filled in. */
  public Work addReceive(int tag) {
    if (poller.batch.isFull()) {
      postReceives();
    }
    awaited++;
    connection.tally().add(Count.RECEIVES, 1);
    return poller.batch.addSend(WorkIds.receive(idBase, tag), Opcode.SEND, true);
  }

  /**
   * Posts what was added. It never calls the listener: a failure ends the connection a moment
   * later.
   */
  public void postSends() {
    poller.posted();
    NoInline.call(poster -> poster.post(true), this);
  }

  public void postReceives() {
    NoInline.call(poster -> poster.post(false), this);
  }

  private void post(boolean sends) {
    try {
      if (connection.isEnding()) {
        poller.batch.take();
      } else if (sends) {
        countSends(poller.batch);
        queuePair.postSends(poller.batch);
      } else {
        queuePair.postReceives(poller.batch);
      }
    } catch (Throwable e) {
      poller.batch.take();
      connection.postFailed(e);
    }
  }

  private void countSends(WorkBatch batch) {
    Counters.Tally tally = connection.tally();
    tally.add(Count.SEND_POSTS, 1);
    tally.add(Count.SENDS, batch.size());
    for (int i = 0; i < batch.size(); i++) {
      Work work = batch.get(i);
      if (work.window == null) {
        tally.add(
            work.opcode == Opcode.READ ? Count.BYTES_RECEIVED : Count.BYTES_SENT, work.length);
      }
    }
  }

  void completed(long id, CompletionStatus status, int length) {
    Counters.Tally tally = connection.tally();
    tally.add(status);
    if (WorkIds.isReceive(id) && status == CompletionStatus.SUCCESS) {
      tally.add(Count.BYTES_RECEIVED, length);
    }
    if (WorkIds.isSignalled(id) && WorkIds.baseOf(id) != WorkIds.SHARED) {
      awaited--;
      if (!WorkIds.isReceive(id)) {
        fences.completed();
      }
    }
  }

  boolean awaitsCompletions() {
    return awaited != 0;
  }

  /** Takes no more completions. */
  void detach() {
    queuePair.detach();
    poller.detach(attachment);
  }
}
