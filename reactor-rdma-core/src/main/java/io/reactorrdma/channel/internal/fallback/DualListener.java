package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.AttributeKey;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableChannel;

/**
 * A server in mode AUTO: a listener on TCP, and one on RDMA with the same port number whenever this
 * host can have one. Thread-safe.
 */
public final class DualListener<L extends DisposableChannel> {
  /**
   * Set on an RDMA listener that closes because its device has gone, and not because it was told
   * to.
   */
  public static final AttributeKey<Boolean> LOST = AttributeKey.valueOf(DualListener.class, "LOST");

  private static final Logger log = LoggerFactory.getLogger("io.reactorrdma.fallback");
  private static final int COMMON_PORT_ATTEMPTS = 16;
  private static final long RETRY_SECONDS = 2;

  /** Opens one listener. */
  public interface Opener<L> {
    /** The transport is RDMA or TCP. A listener that nobody takes must be closed. */
    Mono<L> listen(TransportMode transport, InetSocketAddress address);
  }

  private final Opener<L> opener;
  private final L tcp;
  private final InetSocketAddress address;
  private volatile @Nullable L rdma;
  private volatile boolean stopped;

  private DualListener(Opener<L> opener, InetSocketAddress wanted, L tcp) {
    this.opener = opener;
    this.tcp = tcp;
    this.address = new InetSocketAddress(wanted.getAddress(), portOf(tcp));
  }

  private static int portOf(DisposableChannel listener) {
    return ((InetSocketAddress) listener.channel().localAddress()).getPort();
  }

  /** Listens on both. A port in use on either transport is an error. */
  public static <L extends DisposableChannel> Mono<DualListener<L>> bind(
      InetSocketAddress address, Opener<L> opener) {
    return bind(address, opener, address.getPort() == 0 ? COMMON_PORT_ATTEMPTS : 1);
  }

  /** RDMA comes first, so that no client falls back to a server that is starting. */
  private static <L extends DisposableChannel> Mono<DualListener<L>> bind(
      InetSocketAddress address, Opener<L> opener, int attempts) {
    return opener
        .listen(TransportMode.RDMA, address)
        .map(rdma -> addTcp(rdma, address, opener, attempts))
        .onErrorResume(
            DualListener::meansNoRdma,
            failure -> Mono.just(tcpAlone(reason(failure), address, opener)))
        .flatMap(rest -> rest);
  }

  private static Throwable reason(Throwable failure) {
    return failure instanceof ChannelBindException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }

  /** A port in use does not: clients that tried RDMA would reach the server that has it. */
  private static boolean meansNoRdma(Throwable failure) {
    return reason(failure) instanceof IOException cause && !(cause instanceof BindException);
  }

  private static <L extends DisposableChannel> Mono<DualListener<L>> tcpAlone(
      Throwable why, InetSocketAddress address, Opener<L> opener) {
    return opener
        .listen(TransportMode.TCP, address)
        .map(
            tcp -> {
              DualListener<L> both = new DualListener<>(opener, address, tcp);
              both.fallBack(String.valueOf(why.getMessage()));
              both.listenAgainLater();
              return both;
            });
  }

  private static <L extends DisposableChannel> Mono<DualListener<L>> addTcp(
      L rdma, InetSocketAddress address, Opener<L> opener, int attempts) {
    // A subscriber may cancel after it has its server, as Flux.next does.
    AtomicBoolean settled = new AtomicBoolean();
    int port = portOf(rdma);
    return opener
        .listen(TransportMode.TCP, new InetSocketAddress(address.getAddress(), port))
        .doOnNext(tcp -> settled.set(true))
        .doOnCancel(
            () -> {
              if (!settled.get()) {
                rdma.dispose();
              }
            })
        .map(tcp -> new DualListener<>(opener, address, tcp).watch(rdma))
        .onErrorResume(
            failure -> {
              rdma.dispose();
              // The free port that RDMA chose may be in use on TCP.
              return rdma.onDispose()
                  .then(attempts > 1 ? bind(address, opener, attempts - 1) : Mono.error(failure));
            });
  }

  private DualListener<L> watch(L listener) {
    rdma = listener;
    Channel channel = listener.channel();
    if (stopped) {
      listener.dispose();
    } else if (address.getAddress().isAnyLocalAddress()
        && channel.config().getOption(RdmaChannelOption.SETTINGS).provider() == null
        && TransportKind.of(channel) != TransportKind.RDMA) {
      fallBack("there is no usable RDMA device, and shared memory serves only this host");
    }
    channel
        .closeFuture()
        .addListener(
            closed -> {
              if (!stopped && !channel.eventLoop().isShuttingDown()) {
                fallBack("its RDMA listener has closed");
                if (channel.hasAttr(LOST)) {
                  listenAgainLater();
                }
              }
            });
    return this;
  }

  private void listenAgainLater() {
    EventLoop loop = tcp.channel().eventLoop();
    if (isWanted() && !loop.isShuttingDown()) {
      loop.schedule(this::listenAgain, RETRY_SECONDS, TimeUnit.SECONDS);
    }
  }

  private void listenAgain() {
    if (isWanted()) {
      opener
          .listen(TransportMode.RDMA, address)
          .subscribe(
              listener -> {
                log.info(
                    "The server at {} listens on RDMA now", NetUtil.toSocketAddressString(address));
                watch(listener);
              },
              stillNone -> listenAgainLater());
    }
  }

  private boolean isWanted() {
    return !stopped && tcp.channel().isOpen();
  }

  private void fallBack(String why) {
    Fallback.SERVER_UNAVAILABLE.record(
        "The server at " + NetUtil.toSocketAddressString(address), why);
  }

  /** Returns the listeners, with the RDMA one first if there is one. Either may have closed. */
  public List<L> listeners() {
    L current = rdma;
    return current == null ? List.of(tcp) : List.of(current, tcp);
  }

  /**
   * Opens no more listeners, and reports no more fallbacks. The caller then closes the listeners.
   */
  public void stop() {
    stopped = true;
  }
}
