package io.reactorrdma.verbs.shm.internal.queue;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import io.reactorrdma.verbs.shm.internal.memory.RemoteRegions;
import io.reactorrdma.verbs.shm.internal.relay.RelayService;
import io.reactorrdma.verbs.shm.internal.socket.Handshake;
import io.reactorrdma.verbs.shm.internal.socket.PeerSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's two queues and their slots. Owned by the I/O loop, but where a method says not.
 */
public final class ShmQueuePair implements QueuePair {
  /** What connecting takes without asking: the peer's queue, and its first regions. */
  private static final int PEERS_MAPPINGS = 1 + RemoteRegions.ASSURED;

  // The completion queue's marks.
  boolean scanned;
  boolean ready;
  int readySlot = -1;

  final ShmDomain domain;
  final ShmCompletionQueue completions;
  final QueuePairSpec spec;

  private final @Nullable ShmSharedQueue shared;
  private final int number;
  private final QueueFile own;

  private final RelayService relayService;
  private final long[] receiveIds;
  private int postSlot;
  private int noticeSlot;
  private int polledSlot;
  private int receivesPosted;
  private int receivesCompleted;
  private int receivesPolled;

  private final ArrayDeque<Work> waiting = new ArrayDeque<>();
  private int sendsPosted;
  private int sendsCompleted;
  private int sendsFreed;

  /** The number of the last read or atomic operation, while its completion has not been polled. */
  private int lastFetch;

  private boolean fetching;

  private volatile @Nullable Transmitter transmitter;
  private volatile Consumer<DeviceEvent> handler = event -> {};
  private volatile boolean failedByOwner;
  private boolean failed;
  private boolean flushed;
  private boolean detached;
  private boolean closed; // The control thread's.

  public ShmQueuePair(
      ShmDomain domain,
      ShmCompletionQueue completions,
      @Nullable ShmSharedQueue shared,
      QueuePairSpec spec)
      throws IOException {
    ProcessLimit.DESCRIPTORS.require(1);
    this.domain = domain;
    this.completions = completions;
    this.spec = spec;
    this.shared = shared;
    this.number = domain.folder.newNumber();
    this.relayService = new RelayService(domain.relayed, domain.number);
    this.receiveIds = new long[spec.receiveDepth()];
    this.own =
        QueueFile.create(
            domain.folder.queueFile(process(), number),
            shared == null ? spec.receiveDepth() : shared.depth,
            domain.number,
            shared == null ? 0 : shared.number);
    ProcessLimit.MAPPINGS.promise(PEERS_MAPPINGS);
    domain.provider.tracker().opened(ResourceTracker.Kind.QUEUE_PAIR);
  }

  public long process() {
    return domain.folder.name();
  }

  @Override
  public void onDeviceEvent(Consumer<DeviceEvent> handler) {
    this.handler = handler;
  }

  @Override
  public int number() {
    return number;
  }

  public EventLoop loop() {
    return completions.loop;
  }

  /** Control thread: takes the wake-ups and the frames that come on a socket from now on. */
  public void listenTo(PeerSocket socket) {
    Runnable wakeUp =
        () -> {
          if (!detached) {
            resume();
            completions.woken(this);
          }
        };
    socket.deliverTo(
        () -> Loops.run(loop(), wakeUp),
        (kind, body) -> Loops.run(loop(), () -> onFrame(socket, kind, body)));
  }

  /** Control thread: maps the queue of the peer that sent {@code handshake}. */
  public void connect(Handshake handshake, PeerSocket socket) throws IOException {
    transmitter = new Transmitter(this, handshake, socket);
    ProcessLimit.MAPPINGS.promise(-PEERS_MAPPINGS);
    if (shared != null) {
      Loops.offer(loop(), () -> startDrawingOn(shared));
    }
  }

  private void onFrame(PeerSocket socket, byte kind, ByteBuffer body) {
    if (kind == PeerSocket.REQUEST) {
      boolean open = !detached && !own.hasFailed();
      socket.sendFrame(PeerSocket.REPLY, open ? relayService.answer(body) : RelayService.refusal());
    } else if (!detached && transmitter != null) {
      transmitter.relay.replied(body);
      resume();
    }
  }

  /**
   * On the loop, so that it cannot come after the detach and leave unmapped memory within reach.
   */
  private void startDrawingOn(ShmSharedQueue queue) {
    if (!detached) {
      queue.users.add(this);
      wakePeerIfWaiting();
    }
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
    checkFences(batch, count);
    sendsPosted += count;
    for (int i = 0; i < count; i++) {
      Work work = batch.get(i);
      if (!waiting.isEmpty() || !execute(work)) {
        waiting.add(work.copy());
      }
    }
    tellPeer();
    // A reply is likely, and it will come sooner to a queue pair that is being scanned.
    completions.scanIfAwake(this);
  }

  /** Requests run in order here, which would hide a missing fence that corrupts data on a card. */
  private void checkFences(WorkBatch batch, int count) throws RdmaException {
    for (int i = 0; i < count; i++) {
      Work work = batch.get(i);
      if (fetching && !work.fenced && work.opcode != Opcode.READ) {
        throw new RdmaException(
            "Cannot post %s with no fence: it could overtake an unfinished read or atomic operation"
                .formatted(work.opcode));
      }
      if (work.opcode.fetches()) {
        fetching = true;
        lastFetch = sendsPosted + i + 1;
      }
    }
  }

  @Override
  public boolean place(ByteBuf source, int index, int length, long remoteAddress, int remoteKey) {
    Transmitter connected = transmitter;
    return connected != null
        && waiting.isEmpty()
        && !own.hasFailed()
        && connected.place(source, index, length, remoteAddress, remoteKey);
  }

  @Override
  public boolean readsAnyMemory() {
    return true;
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
    if (status == CompletionStatus.FLUSHED && transmitter != null) {
      requireNonNull(transmitter).giveUpReceive(work);
    }
    sendsCompleted++;
    if (work.signalled || status != CompletionStatus.SUCCESS) {
      completions.addSend(this, work.id, status, sendsCompleted);
    }
    if (status != CompletionStatus.SUCCESS) {
      failedByOwner |= status != CompletionStatus.FLUSHED;
      flushReceives();
    }
    return true;
  }

  /** Tries again the requests that had to wait. */
  void resume() {
    while (!detached && !waiting.isEmpty() && execute(waiting.element())) {
      waiting.remove();
    }
    tellPeer();
  }

  private void tellPeer() {
    Transmitter connected = transmitter;
    if (connected != null) {
      connected.tellPeer();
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
      if (RelayService.isNeededFor(work)) {
        relayService.posted(postSlot, work);
        own.putReceive(postSlot, RelayService.RELAYED_KEY, 0, work.length);
      } else {
        int key = work.region == null ? 0 : work.region.remoteKey();
        own.putReceive(postSlot, key, (int) work.offset, work.length);
      }
      receiveIds[postSlot] = work.id;
      postSlot = own.after(postSlot);
    }
    receivesPosted += count;
    if (failed) {
      flushReceives();
      return;
    }
    own.publishPosted(receivesPosted);
    wakePeerIfWaiting();
  }

  void wakePeerIfWaiting() {
    Transmitter connected = transmitter;
    if (connected != null && own.takeReceiveWanted()) {
      connected.socket.wakePeer();
    }
  }

  /** Moves what the peer has done into the completion queue. */
  void harvest() {
    if (!failed) {
      takeNotices();
      if (own.hasFailed()) {
        flush();
      }
    }
  }

  private void takeNotices() {
    while ((shared != null || receivesCompleted != receivesPosted)
        && own.hasNotice(noticeSlot, receivesCompleted + 1)) {
      int word = own.noticeOutcome(noticeSlot);
      Outcome outcome = Outcome.ofCode(word & 0xff);
      if (shared != null && !shared.isPosted(word >>> 8)) {
        own.fail();
        break;
      }
      long id = shared == null ? 0 : shared.redeem(word >>> 8);
      completions.addReceive(
          this, id, outcome, own.noticeLength(noticeSlot), own.noticeImmediate(noticeSlot));
      relayService.completed(noticeSlot);
      noticeSlot = own.after(noticeSlot);
      receivesCompleted++;
      if (outcome.status != CompletionStatus.SUCCESS) {
        own.fail();
        failed = true;
        break;
      }
    }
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
    if (shared == null && receivesCompleted != receivesPosted) {
      completions.addFlushedReceives(this, receivesPosted - receivesCompleted);
      receivesCompleted = receivesPosted;
      noticeSlot = postSlot;
    }
    completions.fireLater();
    if (!flushed) {
      flushed = true;
      if (!failedByOwner) {
        raise(DeviceEvent.Type.QUEUE_PAIR_ERROR, "a queue pair refused a request from its peer");
      }
      if (shared != null) {
        raise(DeviceEvent.Type.LAST_WQE_REACHED, "last WQE reached");
      }
    }
  }

  private void raise(DeviceEvent.Type type, String description) {
    DeviceEvent event = new DeviceEvent(type, "shm", description);
    domain.provider.published.publish(event);
    handler.accept(event);
  }

  void wantNews(boolean wanted) {
    own.wantNews(wanted);
  }

  void offerReadyFile(int number) {
    own.offerReadyFile(number, readySlot);
  }

  void sendPolled(int completed) {
    sendsFreed = completed;
    fetching &= completed - lastFetch < 0;
  }

  /** Frees the oldest receive's slot, and returns its identifier, which a shared one brings. */
  long receivePolled(long sharedId) {
    receivesPolled++;
    if (shared != null) {
      return sharedId;
    }
    long id = receiveIds[polledSlot];
    polledSlot = own.after(polledSlot);
    return id;
  }

  /** Maps it now, since an exiting peer deletes its files while it may still be draining. */
  @Override
  public void expect(int remoteKey) {
    Transmitter connected = transmitter;
    if (connected != null) {
      connected.regions.prefetch(remoteKey);
    }
  }

  @Override
  public QueuePairSpec query() {
    return spec;
  }

  @Override
  public void fail() {
    failedByOwner |= !own.hasFailed();
    own.fail();
    Loops.offer(loop(), this::flush);
  }

  @Override
  public void detach() {
    if (shared != null) {
      shared.users.remove(this);
      takeNotices(); // A sender that was under way when this failed may have used a receive since.
    }
    detached = true;
    completions.forget(this);
    Transmitter connected = transmitter;
    if (connected != null) {
      connected.detach();
    }
  }

  /** Control thread: tells the peer that the end of the socket is no crash. */
  public void leave() {
    if (!closed) {
      own.leave();
    }
  }

  /** Control thread: returns whether either side has left on purpose. */
  public boolean endedOnPurpose() {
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
    } else {
      ProcessLimit.MAPPINGS.promise(-PEERS_MAPPINGS);
    }
    domain.provider.tracker().closed(ResourceTracker.Kind.QUEUE_PAIR);
  }
}
