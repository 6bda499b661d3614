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
import io.reactorrdma.verbs.shm.internal.queue.ShmCompletionQueue;
import io.reactorrdma.verbs.shm.internal.queue.ShmDomain;
import io.reactorrdma.verbs.shm.internal.queue.ShmQueuePair;
import io.reactorrdma.verbs.shm.internal.queue.ShmSharedQueue;
import io.reactorrdma.verbs.shm.internal.socket.Handshake;
import io.reactorrdma.verbs.shm.internal.socket.PeerSocket;
import io.reactorrdma.verbs.shm.internal.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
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

  /** Gives this identifier to {@code listener}, if a request comes on a newly accepted socket. */
  void awaitRequest(Channel channel, BiConsumer<CmId, CmEvent> listener) {
    EventLoop control = provider.control();
    Future<?> deadline =
        control.schedule(() -> channel.close(), REQUEST_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    Consumer<Handshake> onMessage =
        message -> {
          if (phase == Phase.IDLE && message.kind() == Handshake.Kind.REQUEST) {
            deadline.cancel(false);
            phase = Phase.REQUESTED;
            request = message;
            local = message.target();
            remote = message.source();
            listener.accept(
                this, new CmEvent(CmEventType.CONNECT_REQUEST, 0, message.privateData()));
          } else {
            received(message);
          }
        };
    Runnable onEnd =
        () -> {
          deadline.cancel(false);
          if (request == null) {
            close(); // Nobody was given it, so it is ours to close.
          }
          socketEnded();
        };
    socket = new PeerSocket(channel, control, onMessage, onEnd);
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
            (ShmDomain) domain, (ShmCompletionQueue) queue, (ShmSharedQueue) shared, spec);
    return queuePair;
  }

  @Override
  public void connect(byte[] privateData) throws IOException {
    ProcessLimit.DESCRIPTORS.require(1);
    Handshake message = message(Handshake.Kind.REQUEST, privateData);
    Path path = ShmListener.find(provider.folder(), remoteAddress());
    socket =
        new PeerSocket(Sockets.newChannel(), provider.control(), this::received, this::socketEnded);
    requireNonNull(queuePair).listenTo(socket);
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
    queuePair.listenTo(peer);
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

  private Handshake message(Handshake.Kind kind, byte[] privateData) {
    return new Handshake(
        kind,
        queuePair == null ? 0 : queuePair.process(),
        queuePair == null ? 0 : queuePair.number(),
        localAddress(),
        remoteAddress(),
        privateData);
  }

  private void received(Handshake message) {
    Handshake.Kind kind = message.kind();
    if (phase == Phase.CONNECTING && kind == Handshake.Kind.ACCEPT) {
      accepted(message);
    } else if (phase == Phase.CONNECTING && kind == Handshake.Kind.REJECT) {
      end(CmEventType.REJECTED, REJECTED_BY_PEER, message.privateData());
    } else if (phase == Phase.ACCEPTING && kind == Handshake.Kind.READY) {
      established(message);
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
      end(CmEventType.CONNECT_ERROR, -EIO, NO_DATA);
      return;
    }
    established(reply);
  }

  private void established(Handshake last) {
    phase = Phase.CONNECTED;
    handler.accept(new CmEvent(CmEventType.ESTABLISHED, 0, last.privateData()));
  }

  private void socketEnded() {
    switch (phase) {
      case CONNECTING -> end(CmEventType.REJECTED, REJECTED_NO_LISTENER, NO_DATA);
      case REQUESTED, ACCEPTING -> end(CmEventType.REJECTED, REJECTED_BY_PEER, NO_DATA);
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
    end(CmEventType.DISCONNECTED, status, NO_DATA);
  }

  private void end(CmEventType type, int status, byte[] privateData) {
    phase = Phase.OVER;
    requireNonNull(socket).close();
    handler.accept(new CmEvent(type, status, privateData));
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
