package io.reactorrdma.endpoint.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Loops;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Every handle that a link holds. Owned by the provider's control thread, which runs tasks in
 * order: so whichever step the link was at, one release finds all that there is to free.
 */
final class LinkResources {
  private static final Logger log = LoggerFactory.getLogger(LinkResources.class);

  /** What the link's own loop needs in order to post and poll. */
  record Prepared(
      QueuePair queuePair,
      CompletionQueue queue,
      InetSocketAddress local,
      InetSocketAddress remote) {}

  private final VerbsProvider provider;
  private final IdentityHashMap<Region, Lease> leases = new IdentityHashMap<>();
  private @Nullable CmId id;
  private @Nullable ProtectionDomain domain;
  private @Nullable QueueRoom room;
  private @Nullable QueuePair queuePair;
  private boolean owesAnswer;
  private boolean offered;
  private boolean told;
  private boolean released;

  LinkResources(VerbsProvider provider) {
    this.provider = provider;
  }

  CmId id() {
    return requireNonNull(id);
  }

  CmId createId(Consumer<CmEvent> events) throws IOException {
    id = provider.newId();
    id.onEvent(events);
    return id;
  }

  void adopt(Incoming request, Consumer<CmEvent> events) {
    id = request.handOver(events);
    owesAnswer = true;
  }

  Prepared prepare(EventLoop loop, int vector, QueuePairSpec spec) throws IOException {
    Device device = id().device();
    domain = device.allocateDomain();
    room = QueueRoom.reserve(loop, device, vector, spec.completions());
    queuePair = id().createQueuePair(domain, room.queue(), spec);
    return new Prepared(queuePair, room.queue(), id().localAddress(), id().remoteAddress());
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

  Lease allocate(int length, Set<Access> access) throws IOException {
    if (domain == null || released) {
      throw new RdmaException("Cannot register memory: the connection is closed");
    }
    Region region = domain.allocate(length, access);
    Lease lease = new Lease(region, () -> Loops.run(provider.control(), () -> free(region)));
    leases.put(region, lease);
    return lease;
  }

  private void free(Region region) {
    leases.remove(region);
    region.close();
    closeDomainIfUnused();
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
        id.reject(Reasons.encode(reason));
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
  }

  void closeLeases() {
    List.copyOf(leases.values()).forEach(Lease::close);
  }

  private void closeDomainIfUnused() {
    if (released && leases.isEmpty() && domain != null) {
      domain.close();
      domain = null;
    }
  }
}
