package io.reactorrdma.endpoint;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.util.NetUtil;
import io.reactorrdma.endpoint.internal.Link;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Finds out that an idle endpoint's peer has died, by sending it empty writes. Owned by the loop.
 *
 * <p>It probes only when no send is in flight. A send may rightly wait for ever for the peer to
 * post a receive, and the device gives up by itself on one that nobody acknowledges.
 */
final class Prober {
  /** After a pause of our own, the answer may be waiting to be polled. */
  private static final long LAST_CHANCE_MS = 100;

  private final RdmaEndpoint endpoint;
  private final WorkQueues queues;
  private final Link link;
  private final RdmaSettings settings;
  private @Nullable Future<?> timer;

  Prober(RdmaEndpoint endpoint, WorkQueues queues, RdmaSettings settings) {
    this.endpoint = endpoint;
    this.queues = queues;
    this.link = queues.link;
    this.settings = settings;
  }

  void start() {
    // On shm the sender does the peer's part, so a probe tells nothing; the socket tells at once.
    boolean onShm = link.provider().name().equals(RdmaProvider.shm().name());
    if (!onShm && !settings.keepalive().isZero()) {
      rest();
    }
  }

  private void rest() {
    after(settings.keepalive().toNanos(), this::probe);
  }

  private void probe() {
    if (queues.hasSendsInFlight()) {
      rest();
      return;
    }
    if (!settings.deadPeerTimeout().isZero()) {
      after(
          settings.deadPeerTimeout().toNanos(),
          () -> after(MILLISECONDS.toNanos(LAST_CHANCE_MS), this::giveUp));
    }
    // A probe that fails ends the connection, which reports why.
    endpoint.execute(WorkRequest.probe()).subscribe(done -> rest(), failure -> {});
  }

  private void giveUp() {
    link.end(
        new RdmaException(
            "%s has acknowledged nothing for %d ms. Check the peer and the link, or raise deadPeerTimeout"
                .formatted(
                    NetUtil.toSocketAddressString(link.remoteAddress()),
                    settings.deadPeerTimeout().toMillis())));
  }

  private void after(long delayNs, Runnable task) {
    stop();
    if (!link.isEnding()) {
      timer = link.loop().schedule(task, delayNs, NANOSECONDS);
    }
  }

  void stop() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }
}
