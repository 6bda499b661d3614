package io.reactorrdma.verbs.shm;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.loop.IoHandlers;
import io.reactorrdma.internal.memory.ProcessLimit;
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
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One end of a connection. Owned by the control thread. */
final class ShmId implements CmId {
  private static final Logger log = LoggerFactory.getLogger(ShmId.class);
  private static final byte[] NO_DATA = {};
  private static final int REQUEST_TIMEOUT_SECONDS = 30;
  private static final int CRASH_GRACE_MS = 50;
  private static final int EIO = 5;
  private static final int ECONNRESET = 104;

  private enum Phase {
    IDLE,
    CONNECTING,
    REQUESTED,
    ACCEPTING,
    CONNECTED,
    OVER
  }

  private final ShmProvider provider;
  private Phase phase = Phase.IDLE;
  private Consumer<CmEvent> handler = event -> {};
  private @Nullable InetSocketAddress local;
  private @Nullable InetSocketAddress remote;
  private @Nullable PeerSocket socket;
  private @Nullable Handshake request;
  private @Nullable ShmQueuePair queuePair;

  ShmId(ShmProvider provider) {
    this.provider = provider;
    provider.tracker().opened(ResourceTracker.Kind.ID);
  }

  /** Gives {@code listener} an identifier for a newly accepted socket, if a request comes on it. */
  static void awaitRequest(
      ShmProvider provider, Channel channel, BiConsumer<CmId, CmEvent> listener) {
    ShmId id = new ShmId(provider);
    Future<?> deadline =
        provider
            .control()
            .schedule(() -> channel.close(), REQUEST_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    id.socket =
        new PeerSocket(
            channel,
            provider.control(),
            message -> {
              if (id.phase == Phase.IDLE && message.kind() == Handshake.Kind.REQUEST) {
                deadline.cancel(false);
                id.requested(message);
                listener.accept(id, message.asEvent(CmEventType.CONNECT_REQUEST, 0));
              } else {
                id.received(message);
              }
            },
            () -> {
              deadline.cancel(false);
              if (id.request == null) {
                id.close(); // Nobody was given it, so it is ours to close.
              }
              id.socketEnded();
            });
  }

  private void requested(Handshake message) {
    phase = Phase.REQUESTED;
    request = message;
    local = message.target();
    remote = message.source();
  }

  @Override
  public void onEvent(Consumer<CmEvent> handler) {
    this.handler = handler;
  }

  @Override
  public void resolveAddress(
      @Nullable InetSocketAddress source, InetSocketAddress target, int timeoutMs)
      throws IOException {
    ShmProvider.checkLocal(target);
    InetAddress ip =
        target.getAddress().isAnyLocalAddress()
            ? InetAddress.getLoopbackAddress()
            : target.getAddress();
    remote = new InetSocketAddress(ip, target.getPort());
    if (source != null) {
      ShmProvider.checkLocal(source);
      ip = source.getAddress().isAnyLocalAddress() ? ip : source.getAddress();
    }
    int port = source == null || source.getPort() == 0 ? provider.nextPort() : source.getPort();
    local = new InetSocketAddress(ip, port);
    emitLater(CmEventType.ADDRESS_RESOLVED);
  }

  @Override
  public void resolveRoute(int trafficClass, int timeoutMs) {
    emitLater(CmEventType.ROUTE_RESOLVED);
  }

  @Override
  public Device device() {
    return provider;
  }

  @Override
  public QueuePair createQueuePair(
      ProtectionDomain domain,
      CompletionQueue queue,
      @Nullable SharedReceiveQueue shared,
      QueuePairSpec spec)
      throws IOException {
    queuePair =
        new ShmQueuePair(
            provider,
            (ShmDomain) domain,
            (ShmCompletionQueue) queue,
            (ShmSharedQueue) shared,
            spec);
    return queuePair;
  }

  @Override
  public void connect(byte[] privateData) throws IOException {
    ProcessLimit.DESCRIPTORS.require(1);
    Handshake message = message(Handshake.Kind.REQUEST, privateData);
    Path path = ShmListener.find(provider.folder(), remoteAddress());

    socket =
        new PeerSocket(Sockets.newChannel(), provider.control(), this::received, this::socketEnded);
    socket.onWakeUp(requireNonNull(queuePair).wakeUp());
    phase = Phase.CONNECTING;
    socket.connect(watcher(), path, message);
  }

  @Override
  public void accept(byte[] privateData) throws IOException {
    if (phase != Phase.REQUESTED) {
      throw new RdmaException("Cannot accept: the client has given up");
    }

    PeerSocket peer = requireNonNull(socket);
    try {
      requireNonNull(queuePair).connect(requireNonNull(request), peer);
    } catch (NoSuchFileException e) {
      throw new RdmaException("Cannot accept: the client has given up", e);
    }
    peer.onWakeUp(queuePair.wakeUp());
    phase = Phase.ACCEPTING;
    peer.moveTo(watcher(), message(Handshake.Kind.ACCEPT, privateData));
  }

  private EventLoop watcher() {
    return IoHandlers.watcher(requireNonNull(queuePair).loop(), provider.control());
  }

  @Override
  public void reject(byte[] privateData) throws IOException {
    if (phase == Phase.REQUESTED) {
      phase = Phase.OVER;
      requireNonNull(socket).send(message(Handshake.Kind.REJECT, privateData));
    }
  }

  private Handshake message(Handshake.Kind kind, byte[] privateData) throws IOException {
    return new Handshake(
        kind,
        queuePair == null ? 0 : queuePair.process(),
        queuePair == null ? 0 : queuePair.number(),
        localAddress(),
        remoteAddress(),
        ByteBuffer.wrap(privateData));
  }

  private void received(Handshake message) {
    Handshake.Kind kind = message.kind();
    if (phase == Phase.CONNECTING && kind == Handshake.Kind.ACCEPT) {
      accepted(message);
    } else if (phase == Phase.CONNECTING && kind == Handshake.Kind.REJECT) {
      end(message.asEvent(CmEventType.REJECTED, REJECTED_BY_PEER));
    } else if (phase == Phase.ACCEPTING && kind == Handshake.Kind.READY) {
      phase = Phase.CONNECTED;
      handler.accept(message.asEvent(CmEventType.ESTABLISHED, 0));
    } else {
      if (phase == Phase.IDLE && kind == Handshake.Kind.REJECT) {
        // A client of another version learns ours from the answer.
        requireNonNull(socket).send(message);
      }
      requireNonNull(socket).close();
    }
  }

  private void accepted(Handshake reply) {
    try {
      requireNonNull(queuePair).connect(reply, requireNonNull(socket));
      socket.send(message(Handshake.Kind.READY, NO_DATA));
    } catch (IOException e) {
      log.debug("Cannot map the queue of {}", remote, e);
      end(new CmEvent(CmEventType.CONNECT_ERROR, -EIO, NO_DATA));
      return;
    }
    phase = Phase.CONNECTED;
    handler.accept(reply.asEvent(CmEventType.ESTABLISHED, 0));
  }

  private void socketEnded() {
    switch (phase) {
      case CONNECTING -> end(new CmEvent(CmEventType.REJECTED, REJECTED_NO_LISTENER, NO_DATA));
      case REQUESTED, ACCEPTING ->
          end(new CmEvent(CmEventType.REJECTED, REJECTED_BY_PEER, NO_DATA));
      case CONNECTED -> {
        if (requireNonNull(queuePair).endedOnPurpose()) {
          disconnected();
        } else {
          // A loop that shuts down closes its sockets a moment before their owners can say that
          // they meant it.
          provider.control().schedule(this::disconnected, CRASH_GRACE_MS, TimeUnit.MILLISECONDS);
        }
      }
      case IDLE, OVER -> {}
    }
  }

  private void disconnected() {
    int status = requireNonNull(queuePair).endedOnPurpose() ? 0 : -ECONNRESET;
    end(new CmEvent(CmEventType.DISCONNECTED, status, NO_DATA));
  }

  private void end(CmEvent event) {
    phase = Phase.OVER;
    requireNonNull(socket).close();
    handler.accept(event);
  }

  private void emitLater(CmEventType type) {
    provider.control().execute(() -> handler.accept(new CmEvent(type, 0, NO_DATA)));
  }

  @Override
  public void disconnect() {
    if (phase == Phase.CONNECTED) {
      requireNonNull(queuePair).leave();
      requireNonNull(socket).close();
    }
  }

  @Override
  public InetSocketAddress localAddress() {
    return requireNonNull(local);
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return requireNonNull(remote);
  }

  @Override
  public void close() {
    phase = Phase.OVER;
    handler = event -> {};
    if (socket != null) {
      socket.close();
    }
    provider.tracker().closed(ResourceTracker.Kind.ID);
  }
}
