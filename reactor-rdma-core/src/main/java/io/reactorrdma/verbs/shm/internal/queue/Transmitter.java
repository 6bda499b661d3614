package io.reactorrdma.verbs.shm.internal.queue;

import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.Future;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import io.reactorrdma.verbs.shm.internal.memory.CopyChoice;
import io.reactorrdma.verbs.shm.internal.memory.LocalBytes;
import io.reactorrdma.verbs.shm.internal.memory.RegionFile;
import io.reactorrdma.verbs.shm.internal.memory.RemoteAccess;
import io.reactorrdma.verbs.shm.internal.memory.RemoteRegions;
import io.reactorrdma.verbs.shm.internal.memory.ShmRegion;
import io.reactorrdma.verbs.shm.internal.memory.StreamingCopy;
import io.reactorrdma.verbs.shm.internal.relay.Relay;
import io.reactorrdma.verbs.shm.internal.relay.RelayService;
import io.reactorrdma.verbs.shm.internal.socket.Handshake;
import io.reactorrdma.verbs.shm.internal.socket.PeerSocket;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does a device's part: carries requests out on the peer's memory. Owned by the I/O loop. */
final class Transmitter {
  /** Stands in for a device's acknowledgement timeout, which outlasts any disconnect event. */
  private static final long RETRY_INTERVAL_MS = 500;

  private static final long RNR_INTERVAL_MS = 10;

  private static final Logger log = LoggerFactory.getLogger(Transmitter.class);

  final QueueFile peer;
  final PeerSocket socket;
  final RemoteRegions regions;
  final Relay relay;

  private final ShmQueuePair owner;
  private final QueuePairSpec spec;
  private final Notifier notifier;
  private final @Nullable SharedQueueFile sharedQueue;
  private final Receive receive = new Receive();
  private final CopyChoice copies = new CopyChoice();

  /** Whether {@link #receive} has been taken from the shared queue, and not yet used. */
  private boolean holdsReceive;

  private boolean hasNews;
  private int slot;
  private int receivesUsed;
  private int receivesKnown;
  private @Nullable Future<?> timer;
  private boolean timedOut;

  /** Control thread: maps the queues of the peer that sent {@code handshake}. */
  Transmitter(ShmQueuePair owner, Handshake handshake, PeerSocket socket) throws IOException {
    ShmFolder folder = owner.domain.folder;
    this.owner = owner;
    this.spec = owner.spec;
    this.socket = socket;
    this.relay = new Relay(socket);
    long process = handshake.process();
    this.peer = QueueFile.open(folder.queueFile(process, handshake.queue()));
    try {
      int number = peer.sharedQueue();
      sharedQueue = number == 0 ? null : SharedQueueFile.open(folder.queueFile(process, number));
    } catch (IOException e) {
      peer.close();
      throw e;
    }
    this.notifier = new Notifier(owner.domain, process, peer, socket);
    this.regions =
        new RemoteRegions(
            owner.loop(),
            owner.domain.provider.control(),
            owner.domain.sweeper,
            key -> folder.regionFile(process, key),
            owner::resume);
  }

  /** Returns how the request ended, or null if it must wait. */
  @Nullable CompletionStatus execute(Work work) {
    if (work.length != 0) {
      tellPeer(); // It can begin on what it has while this is copied.
    }
    CompletionStatus status;
    try {
      status = attempt(work);
    } catch (RuntimeException e) {
      log.warn("Cannot copy for a request on shm", e);
      giveUpReceive(work);
      status = CompletionStatus.LOCAL_PROTECTION_ERROR;
    }
    if (status != null && timer != null) {
      stopTimer();
    }
    return status;
  }

  private @Nullable CompletionStatus attempt(Work work) {
    if (work.length != 0 && !isLocalBufferValid(work)) {
      return CompletionStatus.LOCAL_PROTECTION_ERROR;
    }
    if (work.window instanceof ShmRegion window) {
      window.grant();
      return CompletionStatus.SUCCESS;
    }
    if (peer.hasFailed()) {
      return peerIsSilent();
    }
    if (!areRegionsLoaded(work)) {
      return null;
    }
    if (work.opcode.usesReceive() && !hasReceive()) {
      return spec.rnrRetryCount() == QueuePairSpec.UNLIMITED_RNR_RETRIES
          ? null
          : failAfter(spec.rnrRetryCount() * RNR_INTERVAL_MS, CompletionStatus.RNR_RETRY_EXCEEDED);
    }
    if (work.opcode.isSend() || work.length != 0) {
      CompletionStatus status = work.opcode.isSend() ? send(work) : access(work);
      if (status != CompletionStatus.SUCCESS) {
        return status;
      }
    }
    if (work.opcode.usesReceive()) {
      notice(Outcome.ofArrival(work.opcode), work);
    }
    return CompletionStatus.SUCCESS;
  }

  /** Declines whatever is not plainly allowed: the write that is then posted says what is wrong. */
  boolean place(ByteBuf source, int index, int length, long address, int key) {
    RegionFile target = regions.find(key);
    if (target == null || target.isElsewhere() || peer.hasFailed()) {
      return false;
    }
    long offset = address - target.address;
    if (!target.allows(peer.domain, RegionFile.REMOTE_WRITE, offset, length)) {
      return false;
    }
    if (!StreamingCopy.tryCopy(
        source, index, target.bytes().segment(0), (int) offset, length, regions.control)) {
      source.getBytes(index, target.buffer(), (int) offset, length);
    }
    return true;
  }

  private boolean isLocalBufferValid(Work work) {
    int right = work.opcode.fetches() ? RegionFile.LOCAL_WRITE : RegionFile.REGISTERED;
    return LocalBytes.allow(
        work, owner.domain.number, work.window == null ? right : RegionFile.WINDOWS);
  }

  private boolean areRegionsLoaded(Work work) {
    if (work.opcode == Opcode.SEND_WITH_INVALIDATE) {
      return isLoaded(work.immediate);
    }
    return work.opcode.isSend() || work.length == 0 || isLoaded(work.remoteKey);
  }

  private boolean isLoaded(int key) {
    return regions.find(key) != null || regions.isMissing(key);
  }

  private boolean hasReceive() {
    if (sharedQueue != null) {
      holdsReceive = holdsReceive || sharedQueue.take(receive);
      if (!holdsReceive) {
        peer.wantReceive();
        holdsReceive = sharedQueue.take(receive);
      }
      return holdsReceive;
    }
    if (receivesKnown == receivesUsed && (receivesKnown = peer.posted()) == receivesUsed) {
      peer.wantReceive();
      receivesKnown = peer.posted();
    }
    return receivesKnown != receivesUsed;
  }

  private @Nullable CompletionStatus send(Work work) {
    if (sharedQueue == null) {
      peer.getReceive(slot, receive);
    }
    if (work.length > receive.length) {
      return refuse(Outcome.TOO_LONG, work, CompletionStatus.REMOTE_INVALID_REQUEST);
    }
    RegionFile window = null;
    if (work.opcode == Opcode.SEND_WITH_INVALIDATE) {
      // Before the receive's region is looked for: only one key is remembered as missing.
      window = regions.find(work.immediate);
      if (window == null
          || !window.isWindow()
          || !window.allows(peer.domain, RegionFile.REGISTERED, 0, 0)) {
        return refuse(Outcome.BAD_BUFFER, work, CompletionStatus.REMOTE_ACCESS_ERROR);
      }
    }
    if (work.length != 0 && receive.key == RelayService.RELAYED_KEY) {
      CompletionStatus status = relay.advance(work, slot, 0);
      if (status != CompletionStatus.SUCCESS) {
        return status == null ? null : refuse(Outcome.BAD_BUFFER, work, status);
      }
    } else if (work.length != 0) {
      if (!isLoaded(receive.key)) {
        return null;
      }
      RegionFile target = regions.find(receive.key);
      if (target == null
          || target.data == null
          || !target.allows(peer.domain, RegionFile.LOCAL_WRITE, receive.offset, work.length)) {
        return refuse(Outcome.BAD_BUFFER, work, CompletionStatus.REMOTE_OPERATION_ERROR);
      }
      copyMessage(work, target.data);
    }
    if (window != null) {
      window.revoke();
    }
    return CompletionStatus.SUCCESS;
  }

  private void copyMessage(Work work, Segments target) {
    if (work.length < StreamingCopy.SHORTEST) {
      LocalBytes.gather(work, 0, work.length, target, receive.offset, null);
      return;
    }
    long startNs = System.nanoTime();
    LocalBytes.gather(
        work, 0, work.length, target, receive.offset, copies.streams() ? regions.control : null);
    copies.copied(work.length, System.nanoTime() - startNs);
  }

  private @Nullable CompletionStatus access(Work work) {
    RegionFile target = regions.find(work.remoteKey);
    if (target == null) {
      return refuse(Outcome.BAD_BUFFER, work, CompletionStatus.REMOTE_ACCESS_ERROR);
    }
    long offset = work.remoteAddress - target.address;
    CompletionStatus status = RemoteAccess.refusal(work, target, peer.domain);
    if (status == null) {
      status =
          target.data == null || relay.isUnderWay()
              ? relay.advance(work, work.remoteKey, offset)
              : RemoteAccess.execute(work, target.data, offset);
    }
    return status == null || status == CompletionStatus.SUCCESS
        ? status
        : refuse(Outcome.BAD_BUFFER, work, status);
  }

  private void notice(Outcome outcome, Work work) {
    peer.publishNotice(
        slot, ++receivesUsed, (receive.ticket << 8) | outcome.code, work.length, work.immediate);
    slot = peer.after(slot);
    holdsReceive = false;
    hasNews = true;
  }

  /** Wakes the peer, if need be, once for all the requests since the last call. */
  void tellPeer() {
    if (hasNews) {
      hasNews = false;
      notifier.notifyIfWanted();
    }
  }

  /** A bad request ends the queue pair at both ends. */
  private @Nullable CompletionStatus refuse(Outcome outcome, Work work, CompletionStatus status) {
    if (peer.hasLeft()) {
      return peerIsSilent(); // Its memory went away with it; the request was not at fault.
    }
    if (work.opcode.isSend() || holdsReceive) {
      notice(outcome, work);
    }
    peer.fail();
    hasNews = true;
    return status;
  }

  private @Nullable CompletionStatus peerIsSilent() {
    return failAfter((spec.retryCount() + 1) * RETRY_INTERVAL_MS, CompletionStatus.RETRY_EXCEEDED);
  }

  private @Nullable CompletionStatus failAfter(long delayMs, CompletionStatus status) {
    if (timedOut || delayMs == 0) {
      return status;
    }
    if (timer == null) {
      timer = owner.loop().schedule(this::timeOut, delayMs, TimeUnit.MILLISECONDS);
    }
    return null;
  }

  private void timeOut() {
    timedOut = true;
    owner.resume();
  }

  /** Returns a shared receive that will now never be used, so that its owner can post it again. */
  void giveUpReceive(Work work) {
    if (holdsReceive) {
      notice(Outcome.BAD_BUFFER, work);
    }
  }

  /** The loop has finished with the queue pair. */
  void detach() {
    stopTimer();
    regions.detach();
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
    }
    timer = null;
    timedOut = false;
  }

  /** Control thread: unmaps the peer's files. */
  void close() {
    regions.close();
    notifier.close();
    if (sharedQueue != null) {
      sharedQueue.close();
    }
    peer.close();
  }
}
