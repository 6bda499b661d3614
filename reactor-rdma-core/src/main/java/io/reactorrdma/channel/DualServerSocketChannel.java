package io.reactorrdma.channel;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.reactorrdma.channel.internal.fallback.DualListener;
import io.reactorrdma.channel.internal.fallback.Sockets;
import io.reactorrdma.connection.internal.Providers;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableChannel;
import reactor.netty.FutureMono;

/**
 * Accepts connections over RDMA and over TCP at one port number, for a library that takes only one
 * server channel. This is mode {@link TransportMode#AUTO}: while the host has no RDMA at the
 * address, it listens on TCP alone, logs and counts that, and tries RDMA again every 2 seconds.
 *
 * <p>It takes the options of an {@link RdmaServerSocketChannel} and of a TCP listener. {@link
 * TransportKind#of} tells what carries each accepted channel.
 */
public final class DualServerSocketChannel extends AbstractServerChannel
    implements ServerSocketChannel {
  private final ListenerConfig config = new ListenerConfig(this, this::stopAutoRead);
  private volatile @Nullable DualListener<DisposableChannel> bound;
  private volatile boolean open = true;
  private boolean binding;

  /** Creates an unbound channel. It needs an epoll or NIO event loop. */
  public DualServerSocketChannel() {
    pipeline().addFirst("rdma-bind", new Binder());
  }

  private List<Channel> listeners() {
    DualListener<DisposableChannel> both = bound;
    return both == null
        ? List.of()
        : both.listeners().stream()
            .map(DisposableChannel::channel)
            .filter(Channel::isOpen)
            .toList();
  }

  TransportKind transport() {
    return TransportKind.of(
        listeners().stream()
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalStateException("The channel has no transport yet: bind it first")));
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
    return listeners().stream().findFirst().map(Channel::localAddress).orElse(null);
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
    return loop instanceof IoEventLoop && (!binding || loop == eventLoop());
  }

  @Override
  protected void doBind(SocketAddress localAddress) throws IOException {
    throw new SocketException("Bind an RDMA server channel through its pipeline");
  }

  @Override
  protected void doBeginRead() {
    for (Channel listener : listeners()) {
      listener.config().setAutoRead(config.isAutoRead());
      listener.read();
    }
  }

  private void stopAutoRead() {
    listeners().forEach(listener -> listener.config().setAutoRead(false));
  }

  @Override
  protected void doClose() {
    closeListeners();
  }

  private Mono<Void> closeListeners() {
    open = false;
    if (bound != null) {
      bound.stop();
    }
    return Mono.when(
        listeners().stream().map(listener -> FutureMono.from(listener.close())).toList());
  }

  private Mono<DisposableChannel> listen(TransportMode transport, InetSocketAddress address) {
    return Mono.defer(
        () -> {
          Channel listener;
          if (transport == TransportMode.TCP) {
            listener = Sockets.listenerFor(this);
          } else {
            listener = new RdmaServerSocketChannel();
            listener.config().setOption(RdmaChannelOption.SETTINGS, config.settings());
            listener
                .config()
                .setOption(
                    RdmaChannelOption.BUDGET_PERCENT,
                    config.getOption(RdmaChannelOption.BUDGET_PERCENT));
          }
          listener.config().setAutoRead(isActive() && config.isAutoRead());
          listener.pipeline().addLast(new Forwarder());
          return FutureMono.from(eventLoop().register(listener))
              .then(FutureMono.deferFuture(() -> listener.bind(address)))
              .doOnError(failure -> listener.close())
              .thenReturn(() -> listener);
        });
  }

  private final class Forwarder extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
      pipeline().fireChannelRead(accepted);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      pipeline().fireChannelReadComplete();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      pipeline().fireExceptionCaught(cause);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      if (isActive() && listeners().isEmpty()) {
        close();
      }
    }
  }

  /** Makes the pipeline's bind and close wait for both listeners. */
  private final class Binder extends ChannelOutboundHandlerAdapter {
    @Override
    public void bind(ChannelHandlerContext context, SocketAddress address, ChannelPromise promise)
        throws IOException {
      if (binding || !open) {
        throw open ? new SocketException("Already bound") : new ClosedChannelException();
      }
      InetSocketAddress checked = Providers.checked(address);
      binding = true;
      DualListener.bind(checked, DualServerSocketChannel.this::listen)
          .subscribe(
              both -> {
                bound = both;
                if (open && promise.trySuccess()) {
                  pipeline().fireChannelActive();
                } else {
                  closeListeners();
                  promise.tryFailure(new ClosedChannelException());
                }
              },
              failure -> {
                binding = false;
                promise.tryFailure(failure);
              });
    }

    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
      boolean wasActive = isActive();
      // So that the port is free by the time the close is reported.
      closeListeners()
          .onErrorComplete()
          .subscribe(
              null,
              null,
              () -> {
                if (wasActive) {
                  pipeline().fireChannelInactive();
                }
                context.close(promise);
              });
    }
  }
}
