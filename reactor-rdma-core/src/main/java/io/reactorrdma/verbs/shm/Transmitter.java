package io.reactorrdma.verbs.shm;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Work;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Does a device's part: carries requests out on the peer's memory. Owned by the I/O loop. */
final class Transmitter {
  /** Stands in for a device's acknowledgement timeout, which outlasts any disconnect event. */
  private static final long RETRY_INTERVAL_MS = 500;

  private static final long RNR_INTERVAL_MS = 10;

  final QueueFile peer;

  private final EventLoop loop;
  private final QueuePairSpec spec;
  private final int domain;
  private final PeerSocket socket;
  private final RemoteRegions regions;
  private final Runnable onRetry;

  private int slot;
  private int receivesUsed;
  private int receivesKnown;
  private @Nullable Future<?> timer;
  private boolean timedOut;

  /** {@code onRetry} is called when a request that had to wait should be tried again. */
  Transmitter(
      EventLoop loop,
      QueuePairSpec spec,
      int domain,
      QueueFile peer,
      PeerSocket socket,
      RemoteRegions regions,
      Runnable onRetry) {
    this.loop = loop;
    this.spec = spec;
    this.domain = domain;
    this.peer = peer;
    this.socket = socket;
    this.regions = regions;
    this.onRetry = onRetry;
  }

  /** Returns how the request ended, or null if it must wait. */
  @Nullable CompletionStatus execute(Work work) {
    CompletionStatus status = attempt(work);
    if (status != null && timer != null) {
      stopTimer();
    }
    return status;
  }

  private @Nullable CompletionStatus attempt(Work work) {
    if (work.length != 0 && !isLocalBufferValid(work)) {
      return CompletionStatus.LOCAL_PROTECTION_ERROR;
    }
    if (peer.hasFailed()) {
      return peerIsSilent();
    }
    if (work.opcode.usesReceive() && !hasReceive()) {
      return spec.rnrRetryCount() == QueuePairSpec.UNLIMITED_RNR_RETRIES
          ? null
          : failAfter(spec.rnrRetryCount() * RNR_INTERVAL_MS, CompletionStatus.RNR_RETRY_EXCEEDED);
    }
    if (work.length != 0) {
      CompletionStatus status = work.opcode.isSend() ? send(work) : readOrWrite(work);
      if (status != CompletionStatus.SUCCESS) {
        return status;
      }
    }
    if (work.opcode.usesReceive()) {
      notice(Outcome.ofArrival(work.opcode), work);
    }
    return CompletionStatus.SUCCESS;
  }

  private boolean isLocalBufferValid(Work work) {
    int right = work.opcode == Opcode.READ ? RegionFile.LOCAL_WRITE : RegionFile.REGISTERED;
    return work.region instanceof ShmRegion region
        && region.file().allows(domain, right, work.offset, work.length);
  }

  private boolean hasReceive() {
    if (receivesKnown == receivesUsed && (receivesKnown = peer.posted()) == receivesUsed) {
      peer.wantReceive();
      receivesKnown = peer.posted();
    }
    return receivesKnown != receivesUsed;
  }

  private @Nullable CompletionStatus send(Work work) {
    if (work.length > peer.receiveLength(slot)) {
      notice(Outcome.TOO_LONG, work);
      return refuse(CompletionStatus.REMOTE_INVALID_REQUEST);
    }
    int key = peer.receiveKey(slot);
    int offset = peer.receiveOffset(slot);
    RegionFile target = regions.find(key);
    if (target == null && !regions.isMissing(key)) {
      return null;
    }
    if (target == null
        || !target.allows(peer.domain, RegionFile.LOCAL_WRITE, offset, work.length)) {
      notice(Outcome.BAD_BUFFER, work);
      return refuse(CompletionStatus.REMOTE_OPERATION_ERROR);
    }
    target.data.put(offset, localData(work), work.offset, work.length);
    return CompletionStatus.SUCCESS;
  }

  private @Nullable CompletionStatus readOrWrite(Work work) {
    RegionFile target = regions.find(work.remoteKey);
    if (target == null) {
      return regions.isMissing(work.remoteKey)
          ? refuse(CompletionStatus.REMOTE_ACCESS_ERROR)
          : null;
    }
    boolean read = work.opcode == Opcode.READ;
    int right = read ? RegionFile.REMOTE_READ : RegionFile.REMOTE_WRITE;
    long offset = work.remoteAddress - target.address();
    if (!target.allows(peer.domain, right, offset, work.length)) {
      return refuse(CompletionStatus.REMOTE_ACCESS_ERROR);
    }
    if (read) {
      localData(work).put(work.offset, target.data, (int) offset, work.length);
    } else {
      target.data.put((int) offset, localData(work), work.offset, work.length);
    }
    return CompletionStatus.SUCCESS;
  }

  private static ByteBuffer localData(Work work) {
    return ((ShmRegion) requireNonNull(work.region)).file().data;
  }

  private void notice(Outcome outcome, Work work) {
    peer.publishNotice(slot, ++receivesUsed, outcome.code, work.length, work.immediate);
    slot = peer.after(slot);
    wakePeerIfAsleep();
  }

  /** A bad request ends the queue pair at both ends. */
  private @Nullable CompletionStatus refuse(CompletionStatus status) {
    if (peer.hasLeft()) {
      return peerIsSilent(); // Its memory went away with it; the request was not at fault.
    }
    peer.fail();
    wakePeerIfAsleep();
    return status;
  }

  private void wakePeerIfAsleep() {
    if (peer.takeWakeUpWanted()) {
      wakePeer();
    }
  }

  void wakePeer() {
    socket.wakePeer();
  }

  private @Nullable CompletionStatus peerIsSilent() {
    return failAfter((spec.retryCount() + 1) * RETRY_INTERVAL_MS, CompletionStatus.RETRY_EXCEEDED);
  }

  private @Nullable CompletionStatus failAfter(long delayMs, CompletionStatus status) {
    if (timedOut || delayMs == 0) {
      return status;
    }
    if (timer == null) {
      timer =
          loop.schedule(
              () -> {
                timedOut = true;
                onRetry.run();
              },
              delayMs,
              TimeUnit.MILLISECONDS);
    }
    return null;
  }

  void prefetch(int key) {
    regions.prefetch(key);
  }

  void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
    }
    timer = null;
    timedOut = false;
  }

  /** Control thread: unmaps the peer's files. */
  void close() {
    regions.close();
    peer.close();
  }
}
