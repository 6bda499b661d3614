package io.reactorrdma.channel.internal.fallback;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.AttributeKey;
import io.netty.util.NetUtil;
import io.reactorrdma.internal.Text;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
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

  /** Set on an RDMA listener that should serve every address, but has only shared memory. */
  public static final AttributeKey<Boolean> NO_DEVICE =
      AttributeKey.valueOf(DualListener.class, "NO_DEVICE");

  private static final Logger log = LoggerFactory.getLogger("io.reactorrdma.fallback");
  private static final int COMMON_PORT_ATTEMPTS = 16;
  private static final long RETRY_SECONDS = 2;

  private final Function<InetSocketAddress, Mono<L>> openRdma;
  private final Function<InetSocketAddress, Mono<L>> openTcp;

  /** Its port may be 0 until there is a listener on TCP. */
  private volatile InetSocketAddress address;

  private volatile @Nullable L tcp;
  private volatile @Nullable L rdma;
  private volatile boolean stopped;

  private DualListener(
      InetSocketAddress address,
      Function<InetSocketAddress, Mono<L>> openRdma,
      Function<InetSocketAddress, Mono<L>> openTcp) {
    this.address = address;
    this.openRdma = openRdma;
    this.openTcp = openTcp;
  }

  /**
   * Listens on both. A port in use on either transport is an error. Each function opens one
   * listener, which it must close if nobody takes it.
   */
  public static <L extends DisposableChannel> Mono<DualListener<L>> bind(
      InetSocketAddress address,
      Function<InetSocketAddress, Mono<L>> openRdma,
      Function<InetSocketAddress, Mono<L>> openTcp) {
    int attempts = address.getPort() == 0 ? COMMON_PORT_ATTEMPTS : 1;
    return Mono.defer(() -> new DualListener<>(address, openRdma, openTcp).bind(attempts));
  }

  /** RDMA comes first, so that no client falls back to a server that is starting. */
  private Mono<DualListener<L>> bind(int attempts) {
    return openRdma
        .apply(address)
        .map(first -> addTcp(first, attempts))
        .onErrorResume(DualListener::meansNoRdma, failure -> Mono.just(tcpAlone(reason(failure))))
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

  private Mono<DualListener<L>> tcpAlone(Throwable why) {
    return listenOnTcp(address)
        .doOnNext(
            both -> {
              fallBack(Text.reason(why));
              listenAgainLater();
            });
  }

  private Mono<DualListener<L>> addTcp(L first, int attempts) {
    return listenOnTcp(withPortOf(first))
        .doOnCancel(
            () -> {
              // A subscriber may cancel after it has its server, as Flux.next does.
              if (tcp == null) {
                first.dispose();
              }
            })
        .doOnNext(both -> watch(first))
        .onErrorResume(
            failure -> {
              first.dispose();
              // The free port that RDMA chose may be in use on TCP.
              return first
                  .onDispose()
                  .then(attempts > 1 ? bind(attempts - 1) : Mono.error(failure));
            });
  }

  private Mono<DualListener<L>> listenOnTcp(InetSocketAddress at) {
    return openTcp
        .apply(at)
        .map(
            listener -> {
              tcp = listener;
              address = withPortOf(listener);
              return this;
            });
  }

  private InetSocketAddress withPortOf(L listener) {
    int port = ((InetSocketAddress) listener.channel().localAddress()).getPort();
    return new InetSocketAddress(address.getAddress(), port);
  }

  private void watch(L listener) {
    rdma = listener;
    Channel channel = listener.channel();
    if (stopped) {
      listener.dispose();
    } else if (channel.hasAttr(NO_DEVICE)) {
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
  }

  private void listenAgainLater() {
    EventLoop loop = requireNonNull(tcp).channel().eventLoop();
    if (isWanted() && !loop.isShuttingDown()) {
      loop.schedule(this::listenAgain, RETRY_SECONDS, TimeUnit.SECONDS);
    }
  }

  private void listenAgain() {
    if (isWanted()) {
      openRdma
          .apply(address)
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
    return !stopped && requireNonNull(tcp).channel().isOpen();
  }

  private void fallBack(String why) {
    Fallback.SERVER_UNAVAILABLE.record(
        "The server at " + NetUtil.toSocketAddressString(address), why);
  }

  /** Returns the listeners, with the RDMA one first if there is one. Either may have closed. */
  public List<L> listeners() {
    return Stream.of(rdma, tcp).filter(Objects::nonNull).toList();
  }

  /**
   * Opens no more listeners, and reports no more fallbacks. The caller then closes the listeners.
   */
  public void stop() {
    stopped = true;
  }
}
