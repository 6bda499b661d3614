package io.reactorrdma.channel.internal.fallback;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.internal.loop.Loops;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One channel's choice of transport in mode AUTO. Owned by its loop, but where a method says not.
 */
public final class AutoDial {
  private final Channel channel;
  private final Route route;
  private final @Nullable Consumer<Channel> retire;
  private final Peer peer;
  private @Nullable RcConnection attempt;
  private @Nullable IOException miss;

  /** {@code retire} ends the channel gracefully, if it is on TCP when RDMA comes back. */
  public AutoDial(Channel channel, Route route, @Nullable Consumer<Channel> retire) {
    this.channel = channel;
    this.route = route;
    this.retire = retire;
    this.peer = Peer.of(route);
    this.miss = peer.join(this);
    channel.closeFuture().addListener(closed -> peer.leave(this));
  }

  /** Returns false if the peer is known to leave RDMA unanswered. */
  public boolean triesRdma() {
    return miss == null;
  }

  public void onAttempt(RcConnection connection) {
    attempt = connection;
  }

  /** Returns false if the failure is no reason to use TCP. */
  public boolean onRdmaFailed(@Nullable IOException cause) {
    attempt = null;
    if (cause == null || !channel.isOpen() || loop().isShuttingDown()) {
      return false;
    }
    miss = cause;
    peer.onMiss(cause);
    return true;
  }

  /** The channel has connected, over either transport. */
  public void onConnected() {
    attempt = null;
    if (miss == null) {
      peer.onRdma(this);
      return;
    }
    Fallback fallback = Fallback.ofConnectFailure(miss);
    fallback.record(
        "The connection to " + route.peer(),
        fallback == Fallback.CLIENT_TIMEOUT
            ? "RDMA did not connect within %d ms (fallbackAfter)"
                .formatted(route.settings().connectTimeout().toMillis())
            : String.valueOf(miss.getMessage()));
    peer.onTcp(this, retire != null);
  }

  /** A server that is down on both transports is an error, and no fallback. */
  public void onTcpFailed(Throwable failure) {
    failure.addSuppressed(requireNonNull(miss));
    if (channel.isOpen()) {
      peer.forgetSilence();
    }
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
