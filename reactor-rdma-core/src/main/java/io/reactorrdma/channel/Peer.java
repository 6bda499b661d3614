package io.reactorrdma.channel;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.endpoint.RdmaSettings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What this process knows of one server's RDMA. It spares later connections a wait that an earlier
 * one has made in vain, and probes in the background until RDMA answers. It probes only while
 * connections are being made or could be moved. Thread-safe.
 */
final class Peer {
  private static final Logger log = LoggerFactory.getLogger("io.reactorrdma.fallback");
  private static final int MOST_REMEMBERED = 4096;
  private static final long FIRST_PAUSE_NS = TimeUnit.SECONDS.toNanos(1);
  private static final long LONGEST_PAUSE_NS = TimeUnit.SECONDS.toNanos(5);
  private static final long SILENCE_LASTS_NS = TimeUnit.MINUTES.toNanos(10);

  /**
   * Everything that decides whether an RDMA connection can be made.
   *
   * @param settings with mode AUTO's deadline as their connect timeout
   */
  record Route(
      InetSocketAddress remote,
      @Nullable InetSocketAddress source,
      RdmaSettings settings,
      int budgetPercent) {}

  /** In order of use. A peer that is dropped goes on working for the channels that it has. */
  private static final Map<Route, Peer> KNOWN = new LinkedHashMap<>(16, 0.75f, true);

  private final Route route;
  private final Set<Dial> dialling = new HashSet<>();
  private final Set<Dial> movable = new HashSet<>();

  /** The last failure that cost a wait, unless RDMA has answered since. */
  private @Nullable IOException silence;

  private long lastTriedNs;
  private long pauseNs = FIRST_PAUSE_NS;
  private boolean probing;

  private Peer(Route route) {
    this.route = route;
  }

  static Peer of(Route route) {
    synchronized (KNOWN) {
      Peer peer = KNOWN.computeIfAbsent(route, Peer::new);
      if (KNOWN.size() > MOST_REMEMBERED) {
        KNOWN.remove(KNOWN.keySet().iterator().next());
      }
      return peer;
    }
  }

  /** Returns why the channel should not try RDMA, or null. */
  synchronized @Nullable IOException join(Dial dial) {
    if (System.nanoTime() - lastTriedNs > SILENCE_LASTS_NS) {
      silence = null;
    }
    dialling.add(dial);
    return silence;
  }

  synchronized void leave(Dial dial) {
    dialling.remove(dial);
    movable.remove(dial);
  }

  /** A refusal comes at once, so the next connection can afford to ask again. */
  synchronized void onMiss(IOException cause) {
    lastTriedNs = System.nanoTime();
    Fallback kind = Fallback.ofConnectFailure(cause);
    silence = kind == Fallback.CLIENT_TIMEOUT || kind == Fallback.CLIENT_UNREACHABLE ? cause : null;
    if (silence != null) {
      dialling.forEach(dial -> dial.stopWaiting(cause));
    }
  }

  synchronized void forgetSilence() {
    silence = null;
  }

  synchronized void onRdma(Dial dial) {
    dialling.remove(dial);
    silence = null;
  }

  synchronized void onTcp(Dial dial, boolean canMove) {
    dialling.remove(dial);
    if (canMove) {
      movable.add(dial);
    }
    if (canMove || silence != null) {
      probeLater(dial.loop());
    }
  }

  private void probeLater(EventLoop loop) {
    if (probing || loop.isShuttingDown()) {
      return;
    }
    probing = true;
    try {
      loop.schedule(
              () -> probe(loop), lastTriedNs + pauseNs - System.nanoTime(), TimeUnit.NANOSECONDS)
          .addListener(
              timer -> {
                if (!timer.isSuccess()) {
                  goOn();
                }
              });
    } catch (RejectedExecutionException loopHasEnded) {
      probing = false;
    }
  }

  private void probe(EventLoop loop) {
    if (isWanted()) {
      connectAndClose(loop).addListener(result -> onProbed(result.cause()));
    } else {
      goOn();
    }
  }

  private ChannelFuture connectAndClose(EventLoop loop) {
    Channel probe = new RdmaSocketChannel();
    probe.config().setOption(RdmaChannelOption.SETTINGS, route.settings());
    probe.config().setOption(RdmaChannelOption.BUDGET_PERCENT, route.budgetPercent());
    probe.pipeline().addLast(new Unused());
    ChannelFuture registered = loop.register(probe);
    return registered.cause() != null ? registered : probe.connect(route.remote(), route.source());
  }

  private synchronized boolean isWanted() {
    return silence != null || !movable.isEmpty();
  }

  private synchronized void onProbed(@Nullable Throwable failure) {
    if (failure == null) {
      log.info(
          "RDMA reaches {} now, so new connections use it",
          NetUtil.toSocketAddressString(route.remote()));
      silence = null;
      pauseNs = FIRST_PAUSE_NS;
      movable.forEach(Dial::retire);
      movable.clear();
    } else {
      pauseNs = Math.min(2 * pauseNs, LONGEST_PAUSE_NS);
      if (failure instanceof IOException cause) {
        onMiss(cause);
      }
    }
    lastTriedNs = System.nanoTime();
    goOn();
  }

  private synchronized void goOn() {
    probing = false;
    movable.stream()
        .map(Dial::loop)
        .filter(loop -> !loop.isShuttingDown())
        .findAny()
        .ifPresent(this::probeLater);
  }

  private static final class Unused extends ChannelInboundHandlerAdapter {
    @Override
    public void channelActive(ChannelHandlerContext context) {
      context.close();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      context.close();
    }
  }
}
