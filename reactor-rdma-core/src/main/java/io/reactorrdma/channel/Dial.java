package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.netty.channel.Channel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.connection.internal.Providers;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.loop.Loops;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One channel's connect, over the transports that its mode allows. Owned by the channel's loop, but
 * where a method says not.
 */
final class Dial {
  final ChannelPromise promise;
  private final RdmaSocketChannel channel;
  private final InetSocketAddress tcpAddress;
  private final Peer.Route route;

  /** Ends the channel gracefully, if it is on TCP when RDMA comes back. */
  private final @Nullable Consumer<Channel> retire;

  /** Set in mode AUTO. */
  private final @Nullable Peer peer;

  private @Nullable RcConnection attempt;

  /** Why mode AUTO has turned to TCP. */
  private @Nullable IOException miss;

  Dial(
      RdmaSocketChannel channel,
      InetSocketAddress remote,
      @Nullable InetSocketAddress source,
      ChannelPromise promise)
      throws IOException {
    RdmaChannelConfig config = channel.config;
    boolean auto = config.getOption(RdmaChannelOption.MODE) == TransportMode.AUTO;
    RdmaSettings settings = config.settings();
    Duration deadline = config.getOption(RdmaChannelOption.FALLBACK_AFTER);
    Duration limit = settings.connectTimeout();
    if (auto && (limit.isZero() || limit.compareTo(deadline) > 0)) {
      settings = settings.withConnectTimeout(deadline);
    }
    InetSocketAddress rdmaAddress =
        Providers.checked(
            requireNonNullElse(config.getOption(RdmaChannelOption.RDMA_ADDRESS), remote));
    int budgetPercent = config.getOption(RdmaChannelOption.BUDGET_PERCENT);
    this.promise = promise;
    this.channel = channel;
    this.tcpAddress = remote;
    this.route = new Peer.Route(rdmaAddress, source, settings, budgetPercent);
    this.retire = config.getOption(RdmaChannelOption.ON_RDMA_AVAILABLE);
    this.peer = auto ? Peer.of(route) : null;
  }

  void start() {
    if (peer != null) {
      miss = peer.join(this);
      channel.closeFuture().addListener(closed -> peer.leave(this));
    }
    if (miss != null || channel.config.getOption(RdmaChannelOption.MODE) == TransportMode.TCP) {
      channel.startTcp(tcpAddress);
      return;
    }
    RdmaSettings settings = route.settings();
    attempt = channel.startRdma(Providers.of(route.remote(), settings), route.remote(), settings);
    attempt.resolve(route.source());
  }

  /** An attempt has failed. Returns whether another follows, on TCP. */
  boolean fallsBack(@Nullable Throwable failure) {
    attempt = null;
    if (peer == null || failure == null || !channel.isOpen()) {
      return false;
    } else if (miss != null) {
      // A server that is down on both transports is an error, and no fallback.
      failure.addSuppressed(miss);
      peer.forgetSilence();
    } else if (failure instanceof IOException cause && !loop().isShuttingDown()) {
      miss = cause;
      peer.onMiss(cause);
      channel.startTcp(tcpAddress);
      return true;
    }
    return false;
  }

  /** The channel has connected, over either transport. */
  void onConnected() {
    attempt = null;
    if (peer != null && miss == null) {
      peer.onRdma(this);
    } else if (peer != null && miss != null) {
      Fallback fallback = Fallback.ofConnectFailure(miss);
      fallback.record(
          "The connection to " + NetUtil.toSocketAddressString(route.remote()),
          fallback == Fallback.CLIENT_TIMEOUT
              ? "RDMA did not connect within %d ms (fallbackAfter)"
                  .formatted(route.settings().connectTimeout().toMillis())
              : String.valueOf(miss.getMessage()));
      peer.onTcp(this, retire != null);
    }
    promise.trySuccess();
  }

  /** Any thread. */
  EventLoop loop() {
    return channel.eventLoop();
  }

  /** Any thread: another channel has waited for this peer in vain, so this one need not. */
  void stopWaiting(IOException cause) {
    Loops.offer(
        loop(),
        () -> {
          if (attempt != null) {
            attempt.end(cause);
          }
        });
  }

  /** Any thread. */
  void retire() {
    Loops.offer(
        loop(),
        () -> {
          if (channel.isActive()) {
            requireNonNull(retire).accept(channel);
          }
        });
  }
}
