package io.reactorrdma.channel;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.reactorrdma.connection.internal.Providers;
import io.reactorrdma.internal.loop.LoopShutdownHook;
import io.reactorrdma.internal.loop.Loops;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * A server channel whose bind and close take time, as they wait for the control thread. Netty's own
 * are synchronous and final, so a handler at the head of the pipeline does the waiting.
 */
abstract class ListeningChannel extends AbstractServerChannel implements ServerSocketChannel {
  final RdmaChannelConfig config =
      new RdmaChannelConfig(this, new ServerChannelRecvByteBufAllocator(), this::stopAutoRead);
  private volatile @Nullable InetSocketAddress bound;
  private volatile boolean open = true;

  // The loop's.
  private @Nullable CompletableFuture<InetSocketAddress> binding;
  private Runnable cancelShutdownHook = () -> {};

  ListeningChannel() {
    pipeline().addFirst("rdma-bind", new Binder());
  }

  /** Begins to listen, and returns a future of the address. */
  abstract CompletableFuture<InetSocketAddress> listen(InetSocketAddress address);

  /** Any thread, after a successful listen: returns a future of the port's being free. */
  abstract CompletableFuture<Void> stopListening();

  /** Any thread: {@code autoRead} was turned off, which withdraws the read that it asked for. */
  abstract void stopAutoRead();

  /** Returns what carries the channel, or null if it is not listening. */
  abstract @Nullable TransportKind transport();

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
    return bound;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && bound != null;
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return loop instanceof IoEventLoop && (binding == null || loop == eventLoop());
  }

  /** The second half of a bind: the channel is already listening. */
  @Override
  protected void doBind(SocketAddress localAddress) throws IOException {
    bound = binding == null ? null : binding.getNow(null);
    if (bound == null) {
      throw new SocketException("Bind an RDMA server channel through its pipeline");
    }
  }

  @Override
  protected void doClose() {
    open = false;
    cancelShutdownHook.run();
    if (binding != null) {
      binding.thenRun(this::stopListening);
    }
  }

  private final class Binder extends ChannelOutboundHandlerAdapter {
    @Override
    public void bind(ChannelHandlerContext context, SocketAddress address, ChannelPromise promise)
        throws IOException {
      if (binding != null || !open) {
        throw open ? new SocketException("Already bound") : new ClosedChannelException();
      }
      if (!promise.setUncancellable()) {
        return; // As on TCP, a bind can be cancelled only until it starts.
      }
      EventLoop loop = eventLoop();
      binding = listen(Providers.checked(address));
      cancelShutdownHook = LoopShutdownHook.add(loop, () -> unsafe().close(unsafe().voidPromise()));
      binding.whenComplete(
          (local, failure) -> {
            Runnable finish =
                failure == null
                    ? () -> context.bind(address, promise)
                    : () -> fail(promise, failure);
            if (!Loops.offer(loop, finish)) {
              // The loop's last tasks run after its shutdown hooks, so ours may have been too late.
              if (failure == null) {
                stopListening();
              }
              promise.tryFailure(new ClosedChannelException());
            }
          });
    }

    private void fail(ChannelPromise promise, Throwable failure) {
      binding = null;
      cancelShutdownHook.run();
      promise.tryFailure(failure instanceof CompletionException ? failure.getCause() : failure);
    }

    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
      if (bound == null) {
        context.close(promise);
        return;
      }
      // So that the port is free by the time the close is reported.
      stopListening()
          .whenComplete((done, failure) -> Loops.run(eventLoop(), () -> context.close(promise)));
    }
  }
}
