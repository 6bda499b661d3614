package io.reactorrdma.endpoint.internal.connection;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.memory.Lease;
import io.reactorrdma.endpoint.internal.memory.PinnedBudget;
import io.reactorrdma.endpoint.internal.queue.QueueReservation;
import io.reactorrdma.endpoint.internal.queue.SharedGroup;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Loops;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.VerbsProvider;
import io.reactorrdma.verbs.internal.Window;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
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

  /** What the connection's own loop needs in order to post and poll. */
  record Prepared(
      QueuePair queuePair,
      CompletionQueue queue,
      @Nullable SharedGroup group,
      InetSocketAddress local,
      InetSocketAddress remote) {}

  private final VerbsProvider provider;
  private final RdmaSettings settings;
  private final PinnedBudget budget;
  private final Runnable disown;
  private final IdentityHashMap<Object, Lease> leases = new IdentityHashMap<>();
  private final Set<Window> windows = new HashSet<>();
  private Runnable onReleased = () -> {};
  private @Nullable SharedGroup group;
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
  ConnectionResources(VerbsProvider provider, RdmaSettings settings, Runnable shutDown) {
    this.settings = settings;
    this.budget = new PinnedBudget(provider, settings.pinnedBudget());
    this.provider = provider;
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

  Prepared prepare(EventLoop loop, boolean shared, QueuePairSpec spec, Consumer<DeviceEvent> events)
      throws IOException {
    Device device = id().device();
    group = shared ? SharedGroup.join(loop, device, settings, budget) : null;
    domain = group == null ? device.allocateDomain() : group.domain;
    room =
        QueueReservation.reserve(
            loop, device, settings.completionVector(), group, spec.completions());
    queuePair =
        id().createQueuePair(domain, room.queue(), group == null ? null : group.queue, spec);
    queuePair.onDeviceEvent(events);
    return new Prepared(queuePair, room.queue(), group, id().localAddress(), id().remoteAddress());
  }

  /** Accepts if this is a request, and otherwise connects. */
  void handshake(byte[] privateData) throws IOException {
    if (owesAnswer) {
      id().accept(privateData);
    } else {
      id().connect(privateData);
    }
    owesAnswer = false;
    offered = true;
  }

  Lease allocate(RegionSpec spec) throws IOException {
    Region region = budget.allocate(openDomain(), spec);
    return lease(region, region, () -> budget.free(region, spec));
  }

  /** Makes a window, whose lease keeps the region's from ending. */
  <T> T allocateWindow(
      Lease on, int offset, int length, Set<Access> access, BiFunction<Lease, Window, T> wrap)
      throws IOException {
    ProtectionDomain open = openDomain();
    if (!on.acquire()) {
      throw new IllegalStateException("The region is closed");
    }
    try {
      Window window = open.allocateWindow(on.region(), offset, length, access);
      windows.add(window);
      return wrap.apply(
          lease(
              window,
              on.region(),
              () -> {
                if (windows.remove(window)) {
                  window.close();
                }
                on.release();
              }),
          window);
    } catch (IOException | RuntimeException e) {
      on.release();
      throw e;
    }
  }

  private ProtectionDomain openDomain() throws RdmaException {
    if (domain == null || released) {
      throw closed();
    }
    return domain;
  }

  static RdmaException closed() {
    return new RdmaException("Cannot register memory: the connection is closed");
  }

  private Lease lease(Object handle, Region region, Runnable free) {
    Runnable onControl =
        () -> {
          free.run();
          leases.remove(handle);
          closeDomainIfUnused();
          disownIfEmpty();
        };
    Lease lease = new Lease(region, () -> Loops.run(provider.control(), onControl));
    leases.put(handle, lease);
    return lease;
  }

  /** Tells the peer, with {@code reason} if it awaits an answer, and flushes all posted work. */
  void stop(String reason) {
    tellPeer(reason);
    requireNonNull(queuePair).fail();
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
    released = true;
    // A queue pair cannot be destroyed while a window is bound through it.
    windows.forEach(Window::close);
    windows.clear();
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

  void closeLeases() {
    List.copyOf(leases.values()).forEach(Lease::close);
  }

  /**
   * Any thread: returns whether all has been freed, after which the control thread may have ended.
   */
  boolean isGone() {
    return gone;
  }

  private void disownIfEmpty() {
    if (released && domain == null) {
      gone = true;
      disown.run();
    }
  }

  private void closeDomainIfUnused() {
    if (released && leases.isEmpty() && domain != null) {
      if (group == null) {
        domain.close();
      } else {
        group.leave();
      }
      domain = null;
    }
  }
}
