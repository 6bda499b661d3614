package io.reactorrdma.connection.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.connection.internal.budget.QueueMemory;
import io.reactorrdma.connection.internal.cards.Cards;
import io.reactorrdma.connection.internal.queue.SharedCompletionQueue;
import io.reactorrdma.connection.internal.queue.SharedGroup;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Every handle that a connection holds, beside those of its {@link Registrar}. Owned by the
 * provider's control thread, which runs tasks in order: so whichever step the connection was at,
 * one release finds all that there is to free.
 */
final class ConnectionResources {
  /** The most that a channel takes: its queue and its two regions, and on shm its peer's too. */
  private static final int MAPPINGS_PER_CONNECTION = 6;

  /** What the connection's own loop needs in order to post and poll. */
  record Prepared(
      Device device,
      Counters counters,
      long pinLimit,
      QueuePairSpec spec,
      QueuePair queuePair,
      CompletionQueue queue,
      @Nullable SharedGroup group,
      InetSocketAddress local,
      InetSocketAddress remote) {}

  final Registrar registrar;

  private final VerbsProvider provider;
  private final ConnectionSettings settings;
  private final PinnedBudget budget;
  private long queuePairBytes;
  private Runnable admission = () -> {};
  private Runnable releaseRoom = () -> {};
  private @Nullable PendingRequest request;
  private @Nullable CmId id;
  private @Nullable QueuePair queuePair;
  private boolean offered;
  private boolean told;

  /** {@code shutDown} begins to free everything, from any thread, when the library is shut down. */
  ConnectionResources(
      VerbsProvider provider, ConnectionSettings settings, int budgetPercent, Runnable shutDown) {
    this.settings = settings;
    this.budget =
        new PinnedBudget(
            provider, settings.pinnedBudget(), budgetPercent, 8L * settings.windowMemory());
    this.provider = provider;
    this.registrar = new Registrar(provider, budget, shutDown);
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
    this.request = request;
  }

  Prepared prepare(EventLoop loop, ConnectionPlan plan, Consumer<DeviceEvent> events)
      throws IOException {
    admission = ProcessLimit.MAPPINGS.admit(MAPPINGS_PER_CONNECTION);
    Device device = id().device();
    Capabilities capabilities = device.capabilities();
    Cards.requireAllowed(capabilities, settings);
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
    ProtectionDomain domain =
        registrar.enter(
            device,
            group == null
                ? plan.join(device)
                : new ConnectionPlan.Membership(group.domain, group::leave));
    var room =
        SharedCompletionQueue.reserve(loop, device, settings, budget, group, spec.completions());
    releaseRoom = () -> room.release(spec.completions());
    long cost =
        QueueMemory.ofQueuePair(
            capabilities, spec.sendDepth(), spec.receiveDepth(), spec.inlineBytes(), spec.pieces());
    budget.charge(cost);
    queuePairBytes = cost;
    queuePair = id().createQueuePair(domain, room.queue, group == null ? null : group.queue, spec);
    queuePair.onDeviceEvent(events);
    Counters all = provider.tracker().counters();
    return new Prepared(
        device,
        Cards.isCard(capabilities) ? all.ofCard(capabilities.device()) : all,
        budget.limit(),
        spec,
        queuePair,
        room.queue,
        group,
        id().localAddress(),
        id().remoteAddress());
  }

  /** Accepts if this is a request, and otherwise connects. */
  void handshake(byte[] privateData) throws IOException {
    endAdmission();
    if (request != null) {
      id().accept(privateData);
    } else {
      id().connect(privateData);
    }
    offered = true;
  }

  private void endAdmission() {
    admission.run();
    admission = () -> {};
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
    if (offered) {
      id.disconnect();
    } else if (request != null) {
      request.sendRejection(RejectReason.encode(reason));
    }
  }

  /** Destroys all but the regions, which go when their leases are closed. */
  void release(String reason) {
    tellPeer(reason);
    endAdmission();
    registrar.closeWindows();
    budget.refund(queuePairBytes);
    if (queuePair != null) {
      queuePair.close();
    }
    releaseRoom.run();
    if (id != null) {
      id.close();
    }
    if (request != null) {
      request.finished();
    }
    registrar.end();
  }
}
