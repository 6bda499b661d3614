package io.reactorrdma.channel;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DuplexChannel;
import io.reactorrdma.channel.internal.fallback.DualListener;
import io.reactorrdma.channel.internal.fallback.Sockets;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableChannel;
import reactor.netty.FutureMono;

/**
 * Accepts connections over RDMA and over TCP at one port number, for a library that takes only one
 * server channel. This is mode {@link TransportMode#AUTO}: while the host has no RDMA at the
 * address, it listens on TCP alone, logs and counts that, and tries RDMA again every 2 seconds.
 *
 * <p>It answers the greetings of this library's clients, whose connections can then move onto any
 * of the host's cards, or shared memory. Every accepted channel is an {@link RdmaSocketChannel},
 * and {@link TransportKind#of} tells what carries it. It takes the options of an {@link
 * RdmaServerSocketChannel} and of a TCP listener.
 */
public final class DualServerSocketChannel extends ListeningChannel {
  static {
    // Reactor's first use reads the class path, which the loop that binds must not do.
    Mono.just(1).map(Object::toString).toFuture().join();
  }

  private volatile @Nullable DualListener<DisposableChannel> dual;

  /** The only listener, if {@link RdmaChannelOption#LISTEN_ON_RDMA} is false. */
  private volatile @Nullable Channel tcpAlone;

  private final AtomicInteger sockets = new AtomicInteger();

  /** Creates an unbound channel. It needs an epoll or NIO event loop. */
  public DualServerSocketChannel() {}

  private List<Channel> listeners() {
    DualListener<DisposableChannel> both = dual;
    return both == null
        ? Stream.ofNullable(tcpAlone).filter(Channel::isOpen).toList()
        : both.listeners().stream()
            .map(DisposableChannel::channel)
            .filter(Channel::isOpen)
            .toList();
  }

  @Override
  @Nullable TransportKind transport() {
    return listeners().stream().findFirst().map(TransportKind::of).orElse(null);
  }

  @Override
  protected void doBeginRead() {
    for (Channel listener : listeners()) {
      listener.config().setAutoRead(config.isAutoRead());
      listener.read();
    }
  }

  @Override
  void stopAutoRead() {
    listeners().forEach(listener -> listener.config().setAutoRead(false));
  }

  @Override
  CompletableFuture<InetSocketAddress> listen(InetSocketAddress address) {
    Function<InetSocketAddress, Mono<DisposableChannel>> tcp =
        at -> open(() -> Sockets.openListener(this, config.socketOptions()), at);
    if (!config.getOption(RdmaChannelOption.LISTEN_ON_RDMA)) {
      return tcp.apply(address)
          .doOnNext(listener -> tcpAlone = listener.channel())
          .map(listener -> (InetSocketAddress) listener.channel().localAddress())
          .toFuture();
    }
    return DualListener.bind(address, at -> open(this::newRdmaListener, at), tcp)
        .doOnNext(both -> dual = both)
        .map(both -> (InetSocketAddress) both.listeners().get(0).channel().localAddress())
        .toFuture();
  }

  @Override
  CompletableFuture<Void> stopListening() {
    DualListener<DisposableChannel> both = dual;
    if (both != null) {
      both.stop();
    }
    return Mono.when(listeners().stream().map(Channel::close).map(FutureMono::from).toList())
        .toFuture();
  }

  private Channel newRdmaListener() {
    RdmaServerSocketChannel listener = new RdmaServerSocketChannel();
    listener.config.inherit(config);
    return listener;
  }

  private Mono<DisposableChannel> open(Supplier<Channel> factory, InetSocketAddress address) {
    return Mono.defer(
        () -> {
          Channel listener = factory.get();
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
      if (accepted instanceof RdmaSocketChannel) {
        pipeline().fireChannelRead(accepted);
      } else if (sockets.get() >= config.settings().maxConnections()) {
        Sockets.close((Channel) accepted);
      } else {
        pipeline().fireChannelRead(wrap((DuplexChannel) accepted));
      }
    }

    private Channel wrap(DuplexChannel socket) {
      sockets.incrementAndGet();
      return new RdmaSocketChannel(DualServerSocketChannel.this, socket, sockets::decrementAndGet);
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
}
