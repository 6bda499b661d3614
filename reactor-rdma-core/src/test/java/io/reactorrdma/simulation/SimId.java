package io.reactorrdma.simulation;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A simulated identifier. Its messages keep their order, but have none against the data. */
final class SimId extends Handle implements CmId {
  private static final byte[] NOTHING = {};

  private final Queue<Runnable> inbox = new ArrayDeque<>();
  private Consumer<CmEvent> handler = event -> {};
  private InetSocketAddress local;
  private InetSocketAddress remote;
  private SimQueuePair queuePair;
  private SimId peer;
  private boolean answered;

  SimId(SimProvider provider) {
    super(provider, ResourceTracker.Kind.ID);
    world.addThread(() -> !inbox.isEmpty(), () -> provider.control().raise(inbox.remove()));
  }

  private void arrive(Runnable message) {
    inbox.add(
        () -> {
          if (!closed) {
            message.run();
          }
        });
  }

  private void arrive(CmEventType type, int status) {
    arrive(
        () -> {
          world.note(
              Situation.DISCONNECT_BEFORE_DATA,
              type == CmEventType.DISCONNECTED && queuePair != null && queuePair.hasUnpolledData());
          handler.accept(new CmEvent(type, status, NOTHING));
        });
  }

  private void step(String name) throws IOException {
    useOn(provider.control());
    provider.setUpStep(name);
  }

  @Override
  public void onEvent(Consumer<CmEvent> events) {
    handler = events;
  }

  @Override
  public void resolveAddress(InetSocketAddress source, InetSocketAddress target, int timeoutMs)
      throws IOException {
    step("resolveAddress");
    local =
        source.getPort() != 0
            ? source
            : new InetSocketAddress(source.getAddress(), provider.nextPort++);
    remote = target;
    arrive(
        provider.fails("ADDRESS_ERROR") ? CmEventType.ADDRESS_ERROR : CmEventType.ADDRESS_RESOLVED,
        0);
  }

  @Override
  public void resolveRoute(int trafficClass, int timeoutMs) throws IOException {
    step("resolveRoute");
    arrive(provider.fails("ROUTE_ERROR") ? CmEventType.ROUTE_ERROR : CmEventType.ROUTE_RESOLVED, 0);
  }

  @Override
  public Device device() throws IOException {
    step("device");
    return provider;
  }

  @Override
  public QueuePair createQueuePair(
      ProtectionDomain domain, CompletionQueue queue, SharedReceiveQueue shared, QueuePairSpec spec)
      throws IOException {
    step("createQueuePair");
    queuePair =
        new SimQueuePair(
            (SimDomain) domain, (SimCompletionQueue) queue, (SimDomain.Receives) shared, spec);
    return queuePair;
  }

  @Override
  public void connect(byte[] privateData) throws IOException {
    step("connect");
    if (provider.fails("UNREACHABLE")) {
      arrive(CmEventType.UNREACHABLE, 0);
      return;
    }
    peer = new SimId(provider);
    peer.peer = this;
    peer.local = remote;
    peer.remote = local;
    peer.arrive(() -> peer.requested(privateData));
  }

  private void requested(byte[] privateData) {
    BiConsumer<CmId, CmEvent> listener = provider.listeners.get(local.getPort());
    if (listener == null) {
      close();
    } else {
      listener.accept(this, new CmEvent(CmEventType.CONNECT_REQUEST, 0, privateData));
    }
  }

  @Override
  public void accept(byte[] privateData) throws IOException {
    step("accept");
    queuePair.peer = peer.queuePair;
    queuePair.canReceive = true;
    queuePair.mustHearFirst = provider.capabilities().runsOverTcp();
    peer.arrive(() -> peer.accepted(privateData));
  }

  /** From here the client sends, though the server has yet to hear that it is established. */
  private void accepted(byte[] privateData) {
    if (answered) {
      return;
    }
    queuePair.peer = peer.queuePair;
    queuePair.canReceive = true;
    established(privateData);
    peer.arrive(() -> peer.established(NOTHING));
  }

  private void established(byte[] privateData) {
    queuePair.canSend = true;
    handler.accept(new CmEvent(CmEventType.ESTABLISHED, 0, privateData));
  }

  @Override
  public void reject(byte[] privateData) {
    tellPeer(CmEventType.REJECTED, REJECTED_BY_PEER);
  }

  @Override
  public void disconnect() {
    if (provider.capabilities().runsOverTcp() && queuePair != null && queuePair.canSend) {
      // Closing the TCP stream flushes both ends, in no order against the events.
      queuePair.fail();
      if (!peer.queuePair.closed) {
        peer.queuePair.fail();
      }
      arrive(CmEventType.DISCONNECTED, 0);
    }
    tellPeer(CmEventType.DISCONNECTED, 0);
  }

  private void tellPeer(CmEventType type, int status) {
    useOn(provider.control());
    if (peer != null && !answered) {
      answered = true;
      peer.arrive(type, status);
    }
  }

  @Override
  public InetSocketAddress localAddress() {
    return local;
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return remote;
  }

  @Override
  public void close() {
    world.check(queuePair == null || queuePair.closed, "an id was freed before its queue pair");
    tellPeer(CmEventType.REJECTED, REJECTED_NO_LISTENER);
    free();
  }
}
