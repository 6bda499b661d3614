package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.client.resp.internal.Addresses;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.loop.Loops;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * Opens connections for as long as its user lacks some, backs off after failures, and decides when
 * to give up. Every connection of a client comes from one of these. Thread-safe.
 */
final class Dialer {

  /** What the connections are for. */
  interface User {
    /** Returns how many more connections it has work for. Called under the dialer's lock. */
    int missingConnections();

    /** Returns the handler for a channel that has just connected. */
    RespConnection newConnection(Channel channel);

    /** Reports a failure that waiting would not mend. The user drops the work that it holds. */
    void onGiveUp(Throwable cause);

    /** Returns the pause before an attempt, given the one that the settings ask for. */
    default Duration pause(Duration backoff) {
      return backoff;
    }
  }

  /** Where the connections go. Its {@code toString} names it in the log. */
  interface Target {
    /** Has {@code open} connect to an address, and may try others if that fails. */
    Mono<RespConnection> connect(Function<SocketAddress, Mono<RespConnection>> open);
  }

  private final Settings settings;
  private final Addresses addresses;
  private final Target target;
  private final User user;
  private final Set<Disposable> attempts = new HashSet<>();
  private @Nullable Throwable lastFailure;
  private int failures;
  private boolean logged;
  private boolean stopped;

  Dialer(Settings settings, Addresses addresses, Target target, User user) {
    this.settings = settings;
    this.addresses = addresses;
    this.target = target;
    this.user = user;
  }

  /** Starts the attempts that are missing. Their outcomes come on other threads. */
  synchronized void dial() {
    while (!stopped && attempts.size() < user.missingConnections()) {
      int earlierFailures = failures;
      Disposable.Swap attempt = Disposables.swap();
      attempts.add(attempt);
      // Never on the caller's thread, which may be an event loop: a first connect loads libraries.
      attempt.replace(
          Mono.delay(user.pause(settings.backoff(failures)), LibrarySchedulers.BLOCKING)
              .then(Mono.defer(() -> target.connect(this::open)))
              .subscribe(
                  connection -> onOpen(attempt, connection, earlierFailures + 1),
                  cause -> onFailure(attempt, cause, earlierFailures + 1)));
    }
  }

  /** Says that there is no connection, and why if an attempt has failed. */
  synchronized String whyUnconnected() {
    return "there is no connection" + (lastFailure == null ? "" : ": " + Text.reason(lastFailure));
  }

  /** Returns why the last attempt failed, or null if it did not. */
  synchronized @Nullable Throwable lastFailure() {
    return lastFailure;
  }

  /** Stops dialling. The connections that are open stay so. */
  void stop() {
    List<Disposable> running;
    synchronized (this) {
      stopped = true;
      running = List.copyOf(attempts);
    }
    running.forEach(Disposable::dispose);
  }

  private Mono<RespConnection> open(SocketAddress address) {
    return Handshake.connect(addresses.connect(address), settings, user::newConnection);
  }

  private void onOpen(Disposable attempt, RespConnection connection, int failuresIfBrief) {
    Runnable start =
        () -> {
          if (add(connection)) {
            long openedNs = System.nanoTime();
            connection.start(lost -> onEnd(connection, lost, openedNs, failuresIfBrief));
          } else {
            connection.close();
          }
          finish(attempt);
        };
    if (!Loops.run(connection.channel.eventLoop(), start)) {
      onFailure(attempt, new ClosedChannelException(), failuresIfBrief);
    }
  }

  private synchronized boolean add(RespConnection connection) {
    if (stopped) {
      return false;
    }
    addresses.onOpen(connection);
    failures = 0;
    lastFailure = null;
    logged = false;
    return true;
  }

  /** A server that accepts and then closes at once must not be dialled in a tight loop. */
  private synchronized void onEnd(
      RespConnection connection, boolean lost, long openedNs, int failuresIfBrief) {
    addresses.onEnd(connection);
    if (lost && System.nanoTime() - openedNs <= settings.maxBackoff().toNanos()) {
      failures = Math.max(failures, failuresIfBrief);
    }
  }

  private void onFailure(Disposable attempt, Throwable cause, int failuresInARow) {
    // A server that has never answered is more likely a wrong address than an outage.
    boolean reached = addresses.wasReached();
    boolean news;
    synchronized (this) {
      failures = Math.max(failures, failuresInARow);
      lastFailure = cause;
      news = reached && !logged;
      logged |= news;
    }
    if (news) {
      Settings.log.warn("Cannot connect to {}: {}", target, cause.toString());
    }
    if (!reached || Handshake.isFinal(cause)) {
      user.onGiveUp(cause);
    }
    finish(attempt);
  }

  /** An attempt counts until its user has heard of its outcome, so that none is made twice. */
  private synchronized void finish(Disposable attempt) {
    attempts.remove(attempt);
    dial();
  }
}
