package io.reactorrdma.verbs.shm;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.Loops;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's two queues and their slots. Owned by the I/O loop, but where a method says not.
 */
final class ShmQueuePair implements QueuePair {
  /** The completion queue's marks: whether it scans this queue pair, and whether that paid. */
  boolean scanned;

  boolean busy;

  private final ShmProvider provider;
  private final ShmFolder folder;
  private final ShmCompletionQueue completions;
  private final QueuePairSpec spec;
  private final int number;
  private final QueueFile own;

  private final long[] receiveIds;
  private int postSlot;
  private int noticeSlot;
  private int receivesPosted;
  private int receivesCompleted;
  private int receivesPolled;

  private final ArrayDeque<Work> waiting = new ArrayDeque<>();
  private int sendsPosted;
  private int sendsCompleted;
  private int sendsFreed;

  private volatile @Nullable Transmitter transmitter;
  private boolean failed;
  private boolean detached;
  private boolean closed; // The control thread's.

  ShmQueuePair(
      ShmProvider provider, ShmDomain domain, ShmCompletionQueue completions, QueuePairSpec spec)
      throws IOException {
    this.provider = provider;
    this.folder = provider.folder();
    this.completions = completions;
    this.spec = spec;
    this.number = provider.nextNumber();
    this.receiveIds = new long[spec.receiveDepth()];
    this.own =
        QueueFile.create(
            folder.queueFile(folder.name(), number), spec.receiveDepth(), domain.number());
    provider.census().opened(Census.Kind.QUEUE_PAIR);
  }

  long process() {
    return folder.name();
  }

  int number() {
    return number;
  }

  EventLoop loop() {
    return completions.loop();
  }

  /** Control thread: maps the queue of the peer that sent {@code handshake}. */
  void connect(Handshake handshake, PeerSocket socket) throws IOException {
    long process = handshake.process();
    QueueFile peer = QueueFile.open(folder.queueFile(process, handshake.queue()));
    RemoteRegions regions =
        new RemoteRegions(
            loop(), provider.control(), key -> folder.regionFile(process, key), this::resume);
    transmitter = new Transmitter(loop(), spec, own.domain, peer, socket, regions, this::resume);
  }

  /** Returns what any thread should run when the peer sends a wake-up. */
  Runnable wakeUp() {
    Runnable onLoop =
        () -> {
          if (!detached) {
            resume();
            completions.woken(this);
          }
        };
    return () -> Loops.run(loop(), onLoop);
  }

  @Override
  public void postSends(WorkBatch batch) throws IOException {
    int count = batch.take();
    if (transmitter == null && !failed) {
      throw new RdmaException("Cannot post to the send queue: it is not connected");
    }
    if (count > spec.sendDepth() - (sendsPosted - sendsFreed)) {
      throw new RdmaException("Cannot post to the send queue: it is full");
    }
    sendsPosted += count;
    for (int i = 0; i < count; i++) {
      Work work = batch.get(i);
      if (!waiting.isEmpty() || !execute(work)) {
        waiting.add(work.copy());
      }
    }
    // A reply is likely, and it will come sooner to a queue pair that is being scanned.
    completions.scan(this);
  }

  /** Returns false if the request must wait. */
  private boolean execute(Work work) {
    CompletionStatus status =
        failed || own.hasFailed()
            ? CompletionStatus.FLUSHED
            : requireNonNull(transmitter).execute(work);
    if (status == null) {
      return false;
    }
    sendsCompleted++;
    if (work.signalled || status != CompletionStatus.SUCCESS) {
      completions.addSend(this, work.id, status, sendsCompleted);
    }
    if (status != CompletionStatus.SUCCESS) {
      flushReceives();
    }
    return true;
  }

  private void resume() {
    while (!detached && !waiting.isEmpty() && execute(waiting.element())) {
      waiting.remove();
    }
  }

  @Override
  public void postReceives(WorkBatch batch) throws IOException {
    int count = batch.take();
    if (count > own.depth - (receivesPosted - receivesPolled)) {
      throw new RdmaException("Cannot post to the receive queue: it is full");
    }
    for (int i = 0; i < count; i++) {
      Work work = batch.get(i);
      int key = work.region == null ? 0 : work.region.remoteKey();
      own.putReceive(postSlot, key, work.offset, work.length);
      receiveIds[postSlot] = work.id;
      postSlot = own.after(postSlot);
    }
    receivesPosted += count;
    if (failed) {
      flushReceives();
      return;
    }
    own.publishPosted(receivesPosted);
    if (own.takeReceiveWanted()) {
      Transmitter connected = transmitter;
      if (connected != null) {
        connected.wakePeer();
      }
    }
  }

  /** Moves what the peer has done into the completion queue, and returns whether there was any. */
  boolean harvest() {
    if (failed) {
      return false;
    }
    boolean found = takeNotices();
    if (own.hasFailed()) {
      flush();
      return true;
    }
    return found;
  }

  private boolean takeNotices() {
    int before = receivesCompleted;
    while (receivesCompleted != receivesPosted
        && own.hasNotice(noticeSlot, receivesCompleted + 1)) {
      Outcome outcome = Outcome.ofCode(own.noticeOutcome(noticeSlot));
      completeReceive(
          outcome.status,
          outcome.arrival,
          own.noticeLength(noticeSlot),
          own.noticeImmediate(noticeSlot));
      if (outcome.status != CompletionStatus.SUCCESS) {
        own.fail();
        failed = true;
        break;
      }
    }
    return receivesCompleted != before;
  }

  private void completeReceive(CompletionStatus status, Opcode arrival, int length, int immediate) {
    completions.addReceive(this, receiveIds[noticeSlot], status, arrival, length, immediate);
    noticeSlot = own.after(noticeSlot);
    receivesCompleted++;
  }

  private void flush() {
    if (!detached) {
      flushReceives();
      resume();
    }
  }

  private void flushReceives() {
    if (!failed) {
      own.fail();
      takeNotices(); // What arrived before the failure is still delivered.
      failed = true;
    }
    while (receivesCompleted != receivesPosted) {
      completeReceive(CompletionStatus.FLUSHED, Opcode.SEND, 0, 0);
    }
    completions.fireLater();
  }

  void wantWakeUp(boolean wanted) {
    own.wantWakeUp(wanted);
  }

  void sendPolled(int completed) {
    sendsFreed = completed;
  }

  void receivePolled() {
    receivesPolled++;
  }

  /** Maps it now, since an exiting peer deletes its files while it may still be draining. */
  @Override
  public void expect(int remoteKey) {
    Transmitter connected = transmitter;
    if (connected != null) {
      connected.prefetch(remoteKey);
    }
  }

  @Override
  public QueuePairSpec query() {
    return spec;
  }

  @Override
  public void fail() {
    own.fail();
    Loops.offer(loop(), this::flush);
  }

  @Override
  public void detach() {
    detached = true;
    completions.forget(this);
    Transmitter connected = transmitter;
    if (connected != null) {
      connected.stopTimer();
    }
  }

  /** Control thread: tells the peer that the end of the socket is no crash. */
  void leave() {
    if (!closed) {
      own.leave();
    }
  }

  /** Control thread: returns whether either side has left on purpose. */
  boolean endedOnPurpose() {
    return closed || own.hasLeft() || requireNonNull(transmitter).peer.hasLeft();
  }

  @Override
  public void close() {
    leave();
    closed = true;
    own.fail();
    own.close();
    Transmitter connected = transmitter;
    if (connected != null) {
      connected.close();
    }
    provider.census().closed(Census.Kind.QUEUE_PAIR);
  }
}
