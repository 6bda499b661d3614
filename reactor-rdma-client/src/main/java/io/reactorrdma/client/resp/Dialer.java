package io.reactorrdma.client.resp;

import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.loop.Loops;
import java.nio.channels.ClosedChannelException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/**
 * Opens connections for as long as its user lacks some, backs off after failures, and decides when
 * to give up. Every connection of a client comes from one of these. Thread-safe.
 */
final class Dialer {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);

  /** What the connections are for. */
  interface User {
    /** Returns how many more connections it has work for. Called under the dialer's lock. */
    int missingConnections();

    /** Returns the owner of a connection that is about to be made. */
    CommandHandler.Owner newOwner();

    /** Reports a failure that waiting would not mend. The user drops the work that it holds. */
    void onGiveUp(Throwable cause);
  }

  /** Where the connections go. Its {@code toString} names it in the log. */
  interface Target {
    /** Passes a connector to the handshake, and may try others if that fails. */
    Mono<CommandHandler> connect(
        Function<Mono<? extends Connection>, Mono<CommandHandler>> handshake);
  }

  private final Settings settings;
  private final Addresses addresses;
  private final Target target;
  private final User user;
  private final Set<Disposable> attempts = new HashSet<>();
  private final Set<CommandHandler> open = new HashSet<>();
  private @Nullable Throwable lastFailure;
  private int failures;
  private boolean logged;
  private boolean disposed;

  Dialer(Settings settings, Addresses addresses, Target target, User user) {
    this.settings = settings;
    this.addresses = addresses;
    this.target = target;
    this.user = user;
  }

  /** Starts the attempts that are missing. Their outcomes come on other threads. */
  synchronized void dial() {
    while (!disposed && attempts.size() < user.missingConnections()) {
      int earlierFailures = failures;
      Disposable.Swap attempt = Disposables.swap();
      attempts.add(attempt);
      // Never on the caller's thread, which may be an event loop: a first connect loads libraries.
      attempt.replace(
          Mono.delay(settings.backoff(failures), LibrarySchedulers.BLOCKING)
              .then(Mono.defer(() -> target.connect(this::handshake)))
              .subscribe(
                  handler -> onOpen(attempt, handler, earlierFailures + 1),
                  cause -> onFailure(attempt, cause, earlierFailures + 1)));
    }
  }

  /** Says that there is no connection, and why if an attempt has failed. */
  synchronized String whyUnconnected() {
    return "there is no connection" + (lastFailure == null ? "" : ": " + lastFailure.getMessage());
  }

  /** Stops dialling, and returns the connections that are open, for the caller to close. */
  List<CommandHandler> stop() {
    List<Disposable> running;
    List<CommandHandler> connections;
    synchronized (this) {
      disposed = true;
      running = List.copyOf(attempts);
      connections = List.copyOf(open);
    }
    running.forEach(Disposable::dispose);
    return connections;
  }

  private Mono<CommandHandler> handshake(Mono<? extends Connection> connector) {
    return Handshake.connect(connector, settings, user.newOwner());
  }

  private void onOpen(Disposable attempt, CommandHandler handler, int failuresIfBrief) {
    Runnable start =
        () -> {
          if (add(handler)) {
            long openedNs = System.nanoTime();
            handler.start(lost -> onEnd(handler, lost, openedNs, failuresIfBrief));
          } else {
            handler.close();
          }
          finish(attempt);
        };
    if (!Loops.run(handler.channel().eventLoop(), start)) {
      onFailure(attempt, new ClosedChannelException(), failuresIfBrief);
    }
  }

  private synchronized boolean add(CommandHandler handler) {
    addresses.onReached();
    failures = 0;
    lastFailure = null;
    logged = false;
    return !disposed && open.add(handler);
  }

  /** A server that accepts and then closes at once must not be dialled in a tight loop. */
  private synchronized void onEnd(
      CommandHandler handler, boolean lost, long openedNs, int failuresIfBrief) {
    open.remove(handler);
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
      log.warn("Cannot connect to {}: {}", target, cause.toString());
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
