package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.EventLoop;
import java.io.IOException;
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

  /** In order of use. A peer that is dropped goes on working for the channels that it has. */
  private static final Map<Route, Peer> KNOWN = new LinkedHashMap<>(16, 0.75f, true);

  private final Route route;
  private final Set<AutoDial> dialling = new HashSet<>();
  private final Set<AutoDial> movable = new HashSet<>();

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
  synchronized @Nullable IOException join(AutoDial dial) {
    if (System.nanoTime() - lastTriedNs > SILENCE_LASTS_NS) {
      silence = null;
    }
    dialling.add(dial);
    return silence;
  }

  synchronized void leave(AutoDial dial) {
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

  synchronized void onRdma(AutoDial dial) {
    dialling.remove(dial);
    silence = null;
  }

  synchronized void onTcp(AutoDial dial, boolean canMove) {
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
      route.probe(loop).addListener(result -> onProbed(result.cause()));
    } else {
      goOn();
    }
  }

  private synchronized boolean isWanted() {
    return silence != null || !movable.isEmpty();
  }

  private synchronized void onProbed(@Nullable Throwable failure) {
    if (failure == null) {
      log.info("RDMA reaches {} now, so new connections use it", route.peer());
      silence = null;
      pauseNs = FIRST_PAUSE_NS;
      movable.forEach(AutoDial::retire);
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
        .map(AutoDial::loop)
        .filter(loop -> !loop.isShuttingDown())
        .findAny()
        .ifPresent(this::probeLater);
  }
}
