package io.reactorrdma.simulation;

import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** A simulated identifier on one card of a {@link Cabling}. */
final class CabledId implements CmId {
  private final Cabling cabling;
  private final CmId id;
  private Consumer<CmEvent> handler;
  private CabledQueuePair queuePair;

  CabledId(Cabling cabling, CmId id) {
    this.cabling = cabling;
    this.id = id;
  }

  /** On RoCE, no news of a disconnect crosses a link that is cut. */
  @Override
  public void onEvent(Consumer<CmEvent> events) {
    handler = events;
    id.onEvent(
        event -> {
          if (event.type() != CmEventType.DISCONNECTED
              || cabling.fabric.capabilities().runsOverTcp()
              || queuePair == null
              || queuePair.hasLink()) {
            events.accept(event);
          }
        });
  }

  /** Without a source, the routing table picks the first card. */
  @Override
  public void resolveAddress(InetSocketAddress source, InetSocketAddress remote, int timeoutMs)
      throws IOException {
    InetSocketAddress routed = new InetSocketAddress(cabling.client.nics.get(0).card.address(), 0);
    id.resolveAddress(source != null ? source : routed, remote, timeoutMs);
  }

  @Override
  public void resolveRoute(int trafficClass, int timeoutMs) throws IOException {
    id.resolveRoute(trafficClass, timeoutMs);
  }

  @Override
  public Device device() throws IOException {
    Device device = cabling.nicAt(localAddress().getAddress()).device;
    if (device == null) {
      throw new RdmaException("the device has been removed");
    }
    return device;
  }

  @Override
  public QueuePair createQueuePair(
      ProtectionDomain domain, CompletionQueue queue, SharedReceiveQueue shared, QueuePairSpec spec)
      throws IOException {
    queuePair =
        new CabledQueuePair(
            cabling,
            id.createQueuePair(domain, queue, shared, spec),
            ((SimCompletionQueue) queue).loop,
            cabling.nicAt(localAddress().getAddress()),
            cabling.nicAt(remoteAddress().getAddress()));
    return queuePair;
  }

  /** A card that cannot be reached shows it by an error, or by silence. */
  @Override
  public void connect(byte[] privateData) throws IOException {
    queuePair.dialsRail = privateData.length > 3 && privateData[3] == 'L';
    if (queuePair.hasLink()) {
      id.connect(privateData);
    } else if (cabling.world.oneIn(2)) {
      handler.accept(new CmEvent(CmEventType.UNREACHABLE, 0, new byte[0]));
    }
  }

  @Override
  public void accept(byte[] privateData) throws IOException {
    id.accept(privateData);
  }

  @Override
  public void reject(byte[] privateData) throws IOException {
    id.reject(privateData);
  }

  @Override
  public void disconnect() {
    id.disconnect();
  }

  @Override
  public InetSocketAddress localAddress() throws IOException {
    return id.localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() throws IOException {
    return id.remoteAddress();
  }

  @Override
  public void close() {
    id.close();
  }
}
