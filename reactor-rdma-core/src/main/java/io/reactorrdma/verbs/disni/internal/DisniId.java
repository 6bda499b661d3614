package io.reactorrdma.verbs.disni.internal;

import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An {@code rdma_cm_id}. Owned by the control thread. */
final class DisniId implements CmId {
  private static final int MAX_READS_IN_FLIGHT = 16;
  private static final int MAX_DISCONNECTING = 1024;

  /** Long enough for Linux to send a disconnect twice more. */
  private static final int DISCONNECT_SECONDS = 10;

  private final DisniProvider provider;
  private final DisniVerbs.Id id;
  private final long handle;

  private Consumer<CmEvent> handler = event -> {};
  private @Nullable BiConsumer<CmId, CmEvent> requests;
  private @Nullable DisniQueuePair queuePair;
  private int readsIn = MAX_READS_IN_FLIGHT;
  private int readsOut = MAX_READS_IN_FLIGHT;

  /** Whether it is established, and neither end's disconnect has been seen to arrive. */
  private boolean connected;

  private boolean holdsChosenPort;

  DisniId(DisniProvider provider, DisniVerbs.Handle channel, long handle) throws IOException {
    this.provider = provider;
    this.id = NativeLibrary.verbs().adoptId(channel, handle);
    this.handle = handle;
  }

  /** Listens for requests of the address's own family alone. */
  void listen(
      InetSocketAddress address, int backlog, int trafficClass, BiConsumer<CmId, CmEvent> requests)
      throws IOException {
    Errors.check(Native.keepToFamily(handle), "keep a listener to one address family");
    // On iWARP, the connections that it accepts can have no other.
    setTrafficClass(trafficClass);
    bind(address);
    // On iWARP, a port that TCP has taken shows only now.
    Errors.checkBind(Native.listen(handle, backlog), address);
    this.requests = requests;
  }

  private void setTrafficClass(int trafficClass) throws RdmaException {
    if (trafficClass != 0) {
      Errors.check(Native.setTrafficClass(handle, trafficClass), "set the traffic class");
    }
  }

  /** Binds, and opens the address's device if it has one, so that its removal is noticed. */
  void bind(InetSocketAddress address) throws IOException {
    Errors.checkBind(Native.bind(handle, SocketAddresses.encode(address)), address);
    if (Native.context(handle) != 0) {
      device();
    }
  }

  void requested(DisniId child, CmEvent request) {
    requireNonNull(requests).accept(child, request);
  }

  /** Lowers the number of reads that may be in flight, to what the peer or the device allows. */
  void limitReads(int inward, int outward) {
    readsIn = Math.min(readsIn, inward);
    readsOut = Math.min(readsOut, outward);
  }

  void happened(CmEvent event) {
    CmEvent outcome =
        switch (event.type()) {
          case CONNECT_RESPONSE -> establish(event);
          case REJECTED -> withReasonCode(event);
          default -> event;
        };
    if (outcome.type() != CmEventType.ADDRESS_CHANGE) {
      connected = outcome.type() == CmEventType.ESTABLISHED;
    }
    handler.accept(outcome);
  }

  /**
   * iWARP's drivers give an error number, and differ in which one means that nobody listens. Only
   * an application's rejection has private data.
   */
  private static CmEvent withReasonCode(CmEvent rejected) {
    byte[] data = rejected.privateData();
    return rejected.status() >= 0
        ? rejected
        : new CmEvent(
            CmEventType.REJECTED, data.length == 0 ? REJECTED_NO_LISTENER : REJECTED_BY_PEER, data);
  }

  /** Does what librdmacm would do with a response if the queue pair were its own. */
  private CmEvent establish(CmEvent response) {
    int status = queuePair == null ? -Errors.EIO : queuePair.makeReady(readsIn, readsOut);
    if (status == 0) {
      status = Native.establish(handle);
    }
    CmEventType outcome = status == 0 ? CmEventType.ESTABLISHED : CmEventType.CONNECT_ERROR;
    return new CmEvent(outcome, status, response.privateData());
  }

  @Override
  public void onEvent(Consumer<CmEvent> handler) {
    this.handler = handler;
  }

  @Override
  public void resolveAddress(
      @Nullable InetSocketAddress source, InetSocketAddress remote, int timeoutMs)
      throws IOException {
    provider.checkReachable(remote);
    InetSocketAddress local = null;
    if (source != null) {
      local = LinkLocal.toBind(provider, SocketAddresses.sourceFor(source, remote));
      bind(local);
      holdsChosenPort = source.getPort() != 0;
    }
    InetSocketAddress target = LinkLocal.toDial(provider, remote, local);
    Errors.check(
        Native.resolveAddress(handle, SocketAddresses.encode(target), timeoutMs),
        "find an RDMA device that reaches " + NetUtil.toSocketAddressString(remote));
  }

  @Override
  public void resolveRoute(int trafficClass, int timeoutMs) throws IOException {
    setTrafficClass(trafficClass);
    id.resolveRoute(timeoutMs);
  }

  @Override
  public DisniDevice device() throws IOException {
    long context = Native.context(handle);
    if (context == 0) {
      throw new RdmaException("The connection has no RDMA device: its address is not resolved");
    }
    return provider.devices.get(context);
  }

  @Override
  public QueuePair createQueuePair(
      ProtectionDomain domain,
      CompletionQueue queue,
      @Nullable SharedReceiveQueue shared,
      QueuePairSpec spec)
      throws IOException {
    DeviceAttributes attributes = device().attributes;
    limitReads(attributes.maxReadsIn(), attributes.maxReadsOut());
    long sharedQueue = shared == null ? 0 : ((DisniDomain.SharedQueue) shared).handle();
    queuePair =
        new DisniQueuePair(
            (DisniDomain) domain, handle, (DisniCompletionQueue) queue, sharedQueue, spec);
    return queuePair;
  }

  @Override
  public void connect(byte[] privateData) throws IOException {
    // Software iWARP makes its TCP connection inside this call, where a card sends an event.
    int result = requireNonNull(queuePair).offer(false, readsIn, readsOut, privateData);
    if (result == -Errors.ECONNREFUSED) {
      happened(new CmEvent(CmEventType.REJECTED, result, new byte[0]));
    } else if (result == -Errors.ETIMEDOUT || result == -Errors.EHOSTUNREACH) {
      happened(new CmEvent(CmEventType.UNREACHABLE, result, new byte[0]));
    } else {
      Errors.check(result, "connect");
    }
  }

  @Override
  public void accept(byte[] privateData) throws IOException {
    DisniQueuePair own = requireNonNull(queuePair);
    Errors.check(own.makeReady(readsIn, readsOut), "start the queue pair");
    Errors.check(own.offer(true, readsIn, readsOut, privateData), "accept");
  }

  @Override
  public void reject(byte[] privateData) throws IOException {
    // Never empty, or on iWARP it would look as if nobody listened. Other transports pad it anyway.
    Errors.check(
        Native.reject(handle, privateData.length == 0 ? new byte[1] : privateData), "reject");
  }

  @Override
  public void disconnect() {
    Errors.release("a connection", id::disconnect);
  }

  @Override
  public InetSocketAddress localAddress() throws IOException {
    return address(false);
  }

  @Override
  public InetSocketAddress remoteAddress() throws IOException {
    return address(true);
  }

  private InetSocketAddress address(boolean remote) throws IOException {
    byte[] bytes = new byte[SocketAddresses.SIZE];
    Native.address(handle, remote, bytes);
    return SocketAddresses.decode(bytes);
  }

  /**
   * Linux stops repeating a disconnect once the identifier is destroyed, and a peer that missed it
   * would take an orderly close for a death. So a connected identifier waits for the peer's answer.
   */
  @Override
  public void close() {
    // A port that the user chose may be wanted again at once.
    if (!connected || holdsChosenPort || provider.disconnecting.size() == MAX_DISCONNECTING) {
      destroy();
      return;
    }
    provider.disconnecting.put(
        this, provider.control().schedule(this::destroy, DISCONNECT_SECONDS, TimeUnit.SECONDS));
    disconnect();
    handler =
        event -> {
          if (!connected) {
            destroy();
          }
        };
  }

  void destroy() {
    Future<?> deadline = provider.disconnecting.remove(this);
    if (deadline != null) {
      deadline.cancel(false);
    }
    provider.forget(handle);
    Errors.release("an RDMA identifier", id::destroy);
  }
}
