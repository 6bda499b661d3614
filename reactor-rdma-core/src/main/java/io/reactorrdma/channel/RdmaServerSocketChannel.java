package io.reactorrdma.channel;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.reactorrdma.channel.internal.bulk.LaneTokens;
import io.reactorrdma.channel.internal.fallback.DualListener;
import io.reactorrdma.connection.internal.Acceptor;
import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.connection.internal.Providers;
import io.reactorrdma.internal.loop.LoopShutdownHook;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s, for use wherever Netty takes a {@code ServerSocketChannel}.
 * While it is not reading, requests wait, up to the backlog.
 */
public final class RdmaServerSocketChannel extends AbstractServerChannel
    implements ServerSocketChannel {
  private static final int ACCEPTS_PER_TURN = 16;

  private final ListenerConfig config = new ListenerConfig(this, this::autoReadCleared);
  private volatile @Nullable Acceptor acceptor;
  private volatile boolean open = true;

  // The loop's.
  private final ArrayDeque<PendingRequest> waiting = new ArrayDeque<>();
  private Runnable cancelShutdownHook = () -> {};
  private @Nullable CompletableFuture<Acceptor> binding;
  private boolean readRequested;
  private boolean acceptScheduled;

  /**
   * Creates an unbound channel. It needs an epoll or NIO event loop, and the address to which it is
   * bound picks its providers.
   */
  public RdmaServerSocketChannel() {
    // Netty's own bind is synchronous and final, and binding here waits for the control thread.
    pipeline().addFirst("rdma-bind", new Binder());
  }

  /** Returns the providers on which this channel listens: none before it is bound. */
  public List<RdmaProvider> providers() {
    Acceptor current = acceptor;
    return current == null ? List.of() : current.providers();
  }

  @Override
  public ServerSocketChannelConfig config() {
    return config;
  }

  @Override
  public InetSocketAddress localAddress() {
    return (InetSocketAddress) super.localAddress();
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return null;
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    Acceptor current = acceptor;
    return current == null ? null : current.localAddress();
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && acceptor != null;
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return loop instanceof IoEventLoop && (binding == null || loop == eventLoop());
  }

  /** The second half of a bind: the acceptor is already listening. */
  @Override
  protected void doBind(SocketAddress localAddress) throws IOException {
    Acceptor bound = binding == null ? null : binding.getNow(null);
    if (bound == null) {
      throw new SocketException("Bind an RDMA server channel through its pipeline");
    }
    acceptor = bound;
    bound.onLost(
        cause -> {
          attr(DualListener.LOST).set(true);
          close();
        });
    bound.onShutdown(() -> Loops.offer(eventLoop(), this::close));
  }

  private void requested(PendingRequest request) {
    if (!open) {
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

  /**
   * Any thread: {@code autoRead} was turned off, which withdraws the read that it had asked for.
   */
  private void autoReadCleared() {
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
      pipeline().fireChannelRead(new RdmaSocketChannel(this, request, config.settings()));
    } catch (Throwable e) {
      request.reject("the server failed to take the request");
      pipeline().fireExceptionCaught(e);
    }
  }

  @Override
  protected void doClose() {
    open = false;
    cancelShutdownHook.run();
    waiting.forEach(request -> request.reject("the server is closing"));
    waiting.clear();
    if (binding != null) {
      binding.thenAccept(Acceptor::close);
    }
  }

  /** Makes the pipeline's bind and close wait for the control thread. */
  private final class Binder extends ChannelOutboundHandlerAdapter {
    @Override
    public void bind(ChannelHandlerContext context, SocketAddress address, ChannelPromise promise)
        throws IOException {
      if (binding != null || !open) {
        throw open ? new SocketException("Already bound") : new ClosedChannelException();
      }
      EventLoop loop = eventLoop();
      binding =
          Acceptor.bind(
              Providers.checked(address),
              config.settings(),
              LaneTokens::handlerOf,
              request -> {
                if (!Loops.offer(loop, () -> requested(request))) {
                  request.reject("the server is closing");
                }
              });
      cancelShutdownHook = LoopShutdownHook.add(loop, () -> unsafe().close(unsafe().voidPromise()));
      binding.whenComplete(
          (bound, failure) -> {
            Runnable finish =
                () -> {
                  if (failure == null) {
                    context.bind(address, promise);
                  } else {
                    binding = null;
                    cancelShutdownHook.run();
                    promise.tryFailure(failure);
                  }
                };
            if (!Loops.offer(loop, finish)) {
              // The loop's last tasks run after its shutdown hooks, so ours may have been too late.
              if (bound != null) {
                bound.close();
              }
              promise.tryFailure(new ClosedChannelException());
            }
          });
    }

    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
      Acceptor current = acceptor;
      if (current == null) {
        context.close(promise);
        return;
      }
      // So that the port is free by the time the close is reported.
      current.close().thenRun(() -> Loops.offer(eventLoop(), () -> context.close(promise)));
    }
  }
}
