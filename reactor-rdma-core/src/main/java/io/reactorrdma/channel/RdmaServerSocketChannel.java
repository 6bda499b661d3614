package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.channel.internal.fallback.DualListener;
import io.reactorrdma.channel.internal.move.Landing;
import io.reactorrdma.connection.internal.Acceptor;
import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s, for use wherever Netty takes a {@code ServerSocketChannel}.
 * While it is not reading, requests wait, up to the backlog.
 */
public final class RdmaServerSocketChannel extends ListeningChannel {
  private static final int ACCEPTS_PER_TURN = 16;

  private volatile @Nullable Acceptor acceptor;

  // The loop's.
  private final ArrayDeque<PendingRequest> waiting = new ArrayDeque<>();
  private boolean readRequested;
  private boolean acceptScheduled;

  /**
   * Creates an unbound channel. It needs an epoll or NIO event loop, and the address to which it is
   * bound picks its providers.
   */
  public RdmaServerSocketChannel() {}

  /** Returns the providers on which this channel listens: none before it is bound. */
  public List<RdmaProvider> providers() {
    Acceptor current = acceptor;
    return current == null ? List.of() : current.providers();
  }

  @Override
  @Nullable TransportKind transport() {
    // On both providers, it counts as RDMA.
    return providers().stream()
        .map(TransportKind::over)
        .reduce((one, other) -> one == other ? one : TransportKind.RDMA)
        .orElse(null);
  }

  @Override
  CompletableFuture<InetSocketAddress> listen(InetSocketAddress address) {
    return Acceptor.bind(address, config.settings(), Landing::handlerOf, this::hear)
        .thenApply(listening -> adopt(listening, address));
  }

  private InetSocketAddress adopt(Acceptor listening, InetSocketAddress wanted) {
    acceptor = listening;
    if (wanted.getAddress().isAnyLocalAddress()
        && config.settings().provider() == null
        && transport() != TransportKind.RDMA) {
      attr(DualListener.NO_DEVICE).set(true);
    }
    listening.onLost(
        cause -> {
          attr(DualListener.LOST).set(true);
          close();
        });
    listening.onShutdown(() -> Loops.offer(eventLoop(), this::close));
    return listening.localAddress();
  }

  @Override
  CompletableFuture<Void> stopListening() {
    return requireNonNull(acceptor).close();
  }

  /** Control thread. */
  private void hear(PendingRequest request) {
    if (!Loops.offer(eventLoop(), () -> requested(request))) {
      request.reject("the server is closing");
    }
  }

  private void requested(PendingRequest request) {
    if (!isOpen()) {
      request.reject("the server is closing");
      return;
    }
    // Those that timed out or gave up no longer count against the backlog, so they must not pile
    // up.
    if (waiting.size() >= config.settings().backlog()) {
      waiting.removeIf(PendingRequest::isClaimed);
    }
    waiting.add(request);
    acceptNextTurn();
  }

  @Override
  protected void doBeginRead() {
    readRequested = true;
    if (!waiting.isEmpty()) {
      acceptNextTurn();
    }
  }

  /** Scheduled, because a task queued by a task would still run before the loop's next poll. */
  private void acceptNextTurn() {
    if (!acceptScheduled && !eventLoop().isShuttingDown()) {
      acceptScheduled = true;
      eventLoop().schedule(this::accept, 0, TimeUnit.NANOSECONDS);
    }
  }

  @Override
  void stopAutoRead() {
    if (isRegistered()) {
      Loops.run(eventLoop(), () -> readRequested = config.isAutoRead());
    }
  }

  private void accept() {
    acceptScheduled = false;
    if (!readRequested || waiting.isEmpty() || !isActive()) {
      return;
    }
    readRequested = false;
    int accepted = 0;
    do {
      deliver(waiting.remove());
    } while (++accepted < ACCEPTS_PER_TURN && config.isAutoRead() && !waiting.isEmpty());
    pipeline().fireChannelReadComplete();
  }

  /** A failure here must not keep the burst from completing, which is what asks for the next. */
  private void deliver(PendingRequest request) {
    try {
      pipeline().fireChannelRead(new RdmaSocketChannel(this, request));
    } catch (Throwable e) {
      request.reject("the server failed to take the request");
      pipeline().fireExceptionCaught(e);
    }
  }

  @Override
  protected void doClose() {
    super.doClose();
    waiting.forEach(request -> request.reject("the server is closing"));
    waiting.clear();
  }
}
