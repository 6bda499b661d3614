package io.reactorrdma.connection.internal.keepalive;

import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds out that a connection's peer has died, for channels and endpoints alike. It ticks, has the
 * owner send a quiet peer a keepalive, and ends the connection when {@link Liveness} gives the peer
 * up. Owned by the connection's loop.
 */
public final class KeepaliveTimer {
  /** What sends on the connection. */
  public interface Sender {
    /** Hears that a tick has passed, and returns whether the peer can be tested and judged now. */
    boolean onTick(long tickNs);

    /** Returns whether a completion is due that a living peer's device would bring about. */
    boolean awaitsCompletion();

    /**
     * Returns whether there are sends that no completion will confirm, unless a keepalive follows.
     */
    boolean hasUnsignalled();

    /** Posts a keepalive: a signalled, empty write. */
    void probe();
  }

  private final RcConnection connection;
  private final Sender sender;
  private final Liveness liveness;
  private final Duration deadline;
  private @Nullable Future<?> timer;

  public KeepaliveTimer(RcConnection connection, ConnectionSettings settings, Sender sender) {
    this.connection = connection;
    this.sender = sender;
    this.deadline = settings.deadPeerTimeout();
    this.liveness = new Liveness(settings.keepalive(), deadline);
  }

  /** Notes that something came from the peer. */
  public void heard() {
    liveness.heard();
  }

  /** Notes that a send completed. */
  public void confirmed() {
    liveness.confirmed();
  }

  /** Ticks fall on a common grid, so that idle connections wake their loop once between them. */
  public void start() {
    long periodNs = liveness.tickNs();
    long delayNs = periodNs - Math.floorMod(connection.loop().ticker().nanoTime(), periodNs);
    delayNs += delayNs < periodNs / 2 ? periodNs : 0;
    timer =
        connection
            .loop()
            .schedule(() -> connection.guard(this::tick), delayNs, TimeUnit.NANOSECONDS);
  }

  public void stop() {
    if (timer != null) {
      timer.cancel(false);
    }
  }

  private void tick() {
    if (!connection.isEstablished()) {
      return;
    }
    start();
    if (!sender.onTick(liveness.tickNs())) {
      return;
    }
    switch (liveness.tick(sender.awaitsCompletion(), sender.hasUnsignalled())) {
      case FINE -> {}
      case KEEPALIVE -> sender.probe();
      case DEAD ->
          connection.end(
              new RdmaException(
                  "%s has acknowledged nothing for %d ms. It or the link is down, or it has stalled for longer than deadPeerTimeout allows"
                      .formatted(
                          NetUtil.toSocketAddressString(connection.remoteAddress()),
                          deadline.toMillis())));
    }
  }
}
