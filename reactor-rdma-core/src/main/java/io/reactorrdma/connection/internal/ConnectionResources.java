package io.reactorrdma.connection.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.connection.internal.budget.QueueMemory;
import io.reactorrdma.connection.internal.queue.QueueReservation;
import io.reactorrdma.connection.internal.queue.SharedGroup;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.VerbsProvider;
import io.reactorrdma.verbs.internal.Window;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Every handle that a connection holds. Owned by the provider's control thread, which runs tasks in
 * order: so whichever step the connection was at, one release finds all that there is to free.
 */
final class ConnectionResources {
  private static final Logger log = LoggerFactory.getLogger(ConnectionResources.class);

  /** The most that a channel takes: its queue and its two regions, and on shm its peer's too. */
  private static final int MAPPINGS_PER_CONNECTION = 6;

  /** What the connection's own loop needs in order to post and poll. */
  record Prepared(
      Device device,
      long pinLimit,
      int receives,
      int pieces,
      QueuePair queuePair,
      CompletionQueue queue,
      @Nullable SharedGroup group,
      InetSocketAddress local,
      InetSocketAddress remote) {}

  private final VerbsProvider provider;
  private final ConnectionSettings settings;
  private final PinnedBudget budget;
  private final Runnable disown;
  private final ConnectionMemory memory;
  private long queuePairBytes;
  private Runnable admission = () -> {};
  private Runnable onReleased = () -> {};
  private ConnectionPlan.@Nullable Membership membership;
  private @Nullable CmId id;
  private @Nullable ProtectionDomain domain;
  private @Nullable QueueReservation room;
  private @Nullable QueuePair queuePair;
  private boolean owesAnswer;
  private boolean offered;
  private boolean told;
  private boolean released;
  private volatile boolean gone;

  /** {@code shutDown} begins to free everything, from any thread, when the library is shut down. */
  ConnectionResources(
      VerbsProvider provider, ConnectionSettings settings, int budgetPercent, Runnable shutDown) {
    this.settings = settings;
    this.budget =
        new PinnedBudget(
            provider, settings.pinnedBudget(), budgetPercent, 8L * settings.windowMemory());
    this.provider = provider;
    this.memory = new ConnectionMemory(provider, budget, this::finishIfEmpty);
    this.disown = provider.tracker().owners().add(shutDown);
  }

  CmId id() {
    return requireNonNull(id);
  }

  CmId createId(Consumer<CmEvent> events) throws IOException {
    id = provider.newId();
    id.onEvent(events);
    return id;
  }

  void adopt(PendingRequest request, Consumer<CmEvent> events) {
    id = request.handOver(events);
    owesAnswer = true;
    onReleased = request::finished;
  }

  Prepared prepare(EventLoop loop, ConnectionPlan plan, Consumer<DeviceEvent> events)
      throws IOException {
    admission = ProcessLimit.MAPPINGS.admit(MAPPINGS_PER_CONNECTION);
    Device device = id().device();
    Capabilities capabilities = device.capabilities();
    boolean scarce = PinnedBudget.isScarce(capabilities, budget.limit());
    QueuePairSpec spec =
        new QueuePairSpec(
            settings.queueDepth(),
            plan.receivesOn(capabilities, scarce),
            settings.retryCount(),
            settings.rnrRetryCount(),
            settings.trafficClass(),
            QueuePairSpec.ackTimeoutCode(settings.ackTimeout()),
            QueueMemory.inlineBytes(scarce),
            Math.min(plan.pieces(scarce), capabilities.maxScatterGather()));
    SharedGroup group =
        spec.receiveDepth() == 0 ? SharedGroup.join(loop, device, settings, budget) : null;
    membership =
        group == null
            ? plan.join(device)
            : new ConnectionPlan.Membership(group.domain, group::leave);
    domain = membership == null ? device.allocateDomain() : membership.domain();
    room = QueueReservation.reserve(loop, device, settings, budget, group, spec.completions());
    long cost =
        QueueMemory.ofQueuePair(
            capabilities, spec.sendDepth(), spec.receiveDepth(), spec.inlineBytes(), spec.pieces());
    budget.charge(cost);
    queuePairBytes = cost;
    queuePair =
        id().createQueuePair(domain, room.queue(), group == null ? null : group.queue, spec);
    queuePair.onDeviceEvent(events);
    return new Prepared(
        device,
        budget.limit(),
        spec.receiveDepth(),
        spec.pieces(),
        queuePair,
        room.queue(),
        group,
        id().localAddress(),
        id().remoteAddress());
  }

  /** Accepts if this is a request, and otherwise connects. */
  void handshake(byte[] privateData) throws IOException {
    endAdmission();
    if (owesAnswer) {
      id().accept(privateData);
    } else {
      id().connect(privateData);
    }
    owesAnswer = false;
    offered = true;
  }

  private void endAdmission() {
    admission.run();
    admission = () -> {};
  }

  void register(
      MemorySource source,
      @Nullable SharedDomains sharing,
      Runnable letGo,
      CompletableFuture<Lease> result)
      throws IOException {
    memory.register(openDomain(), source, sharing, letGo, result);
  }

  <T> T allocateWindow(
      Lease on, long offset, int length, Set<Access> access, BiFunction<Lease, Window, T> wrap)
      throws IOException {
    return memory.allocateWindow(openDomain(), on, offset, length, access, wrap);
  }

  private ProtectionDomain openDomain() throws RdmaException {
    if (domain == null || released) {
      throw ConnectionMemory.closed();
    }
    return domain;
  }

  /** Tells the peer, with {@code reason} if it awaits an answer, and may flush all posted work. */
  void stop(String reason, boolean flush) {
    tellPeer(reason);
    if (flush) {
      requireNonNull(queuePair).fail();
    }
  }

  private void tellPeer(String reason) {
    if (id == null || told) {
      return;
    }
    told = true;
    if (owesAnswer) {
      try {
        id.reject(RejectReason.encode(reason));
      } catch (IOException e) {
        log.debug("Cannot reject a request; its client has probably gone", e);
      }
    } else if (offered) {
      id.disconnect();
    }
  }

  /** Destroys all but the regions, which go when their leases are closed. */
  void release(String reason) {
    tellPeer(reason);
    endAdmission();
    released = true;
    memory.end();
    budget.refund(queuePairBytes);
    if (queuePair != null) {
      queuePair.close();
    }
    if (room != null) {
      room.release();
    }
    closeDomainIfUnused();
    if (id != null) {
      id.close();
    }
    onReleased.run();
    disownIfEmpty();
  }

  CompletableFuture<Void> closeLeases() {
    return memory.closeLeases();
  }

  /**
   * Any thread: returns whether all has been freed, after which the control thread may have ended.
   */
  boolean isGone() {
    return gone;
  }

  private void finishIfEmpty() {
    closeDomainIfUnused();
    disownIfEmpty();
  }

  private void disownIfEmpty() {
    if (released && domain == null) {
      gone = true;
      disown.run();
    }
  }

  private void closeDomainIfUnused() {
    if (released && memory.isEmpty() && domain != null) {
      if (membership == null) {
        domain.close();
      } else {
        membership.leave().run();
      }
      domain = null;
    }
  }
}
