package io.reactorrdma.client.resp;

import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/**
 * A connection that is opened when there is work, and again after it is lost. It holds the calls
 * that have not been sent. Thread-safe. No caller's code runs under its lock.
 */
final class ReconnectingConnection {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);
  private static final long MAX_TICK_NS = TimeUnit.MILLISECONDS.toNanos(250);

  /** What differs between the connection for commands and the one for subscriptions. */
  interface Listener {
    /** Takes a value that answers no command, or returns false. Called on the event loop. */
    boolean consume(RespValue value);

    /** Tells whether to stay connected even with no call waiting. Takes no lock. */
    boolean wantsConnection();

    default void onReady(CommandHandler handler) {}

    /** Reports that connecting failed, and will not be tried again until there is new work. */
    default void onGiveUp(Throwable cause) {}
  }

  final Listener listener;

  private final Settings settings;
  private final Disposable.Swap attempt = Disposables.swap();

  /** The calls that are waiting, or sent and not yet answered. */
  private final AtomicInteger pending = new AtomicInteger();

  private final ArrayDeque<Call> waiting = new ArrayDeque<>();
  private @Nullable CommandHandler handler;
  private @Nullable Throwable lastFailure;
  private boolean connecting;
  private boolean everConnected;
  private boolean ticking;
  private boolean disposed;
  private int failures;
  private long connectedNs;

  ReconnectingConnection(Settings settings, Listener listener) {
    this.settings = settings;
    this.listener = listener;
  }

  static IllegalStateException disposedError() {
    return new IllegalStateException("This RespClient has been disposed; build a new one");
  }

  void submit(Call call) {
    RuntimeException refusal = null;
    CommandHandler current;
    synchronized (this) {
      current = handler;
      if (disposed) {
        refusal = disposedError();
      } else if (pending.get() >= settings.maxPending()) {
        refusal =
            new RejectedExecutionException(
                settings.maxPending()
                    + " commands are already pending, so this one was not sent; send fewer at once"
                    + " (as flatMap's concurrency does), or raise maxPending");
      } else {
        pending.incrementAndGet();
        waiting.addLast(call);
        startTicking();
      }
    }
    if (refusal != null) {
      call.fail(refusal);
    } else if (current != null) {
      current.wake();
    } else {
      connectIfNeeded();
    }
  }

  /** Hands the next call to a handler, if that is the one in use. It is never handed out again. */
  @SuppressWarnings("ReferenceEquality")
  synchronized @Nullable Call take(CommandHandler taker) {
    while (taker == handler && !waiting.isEmpty()) {
      Call call = waiting.removeFirst();
      if (!call.isDisposed()) {
        return call;
      }
      release(1);
    }
    return null;
  }

  /** Counts a call that a handler makes for itself, so that it times out as the others do. */
  synchronized void countOwnCall() {
    pending.incrementAndGet();
    startTicking();
  }

  void release(int calls) {
    pending.addAndGet(-calls);
  }

  void connectIfNeeded() {
    long delayNs;
    synchronized (this) {
      if (disposed
          || connecting
          || handler != null
          || (waiting.isEmpty() && !listener.wantsConnection())) {
        return;
      }
      connecting = true;
      delayNs = backoffNs();
    }
    // Never on the caller's thread, which may be an event loop: a first connect loads libraries.
    Mono<CommandHandler> connect =
        Mono.delay(Duration.ofNanos(delayNs), LibrarySchedulers.BLOCKING)
            .then(Mono.defer(this::open));
    attempt.replace(connect.subscribe(this::onReady, this::onFailure));
  }

  @SuppressWarnings("ReferenceEquality")
  void onLost(CommandHandler lost) {
    synchronized (this) {
      if (lost != handler) {
        return;
      }
      handler = null;
      // A server that accepts and then closes at once must not be dialled in a tight loop.
      boolean lasted = System.nanoTime() - connectedNs > settings.maxBackoff().toNanos();
      failures = lasted ? 0 : failures + 1;
    }
    connectIfNeeded();
  }

  void dispose() {
    CommandHandler current;
    synchronized (this) {
      disposed = true;
      current = handler;
    }
    attempt.dispose();
    if (current != null) {
      current.close();
    }
    giveUp(disposedError());
  }

  synchronized boolean isDisposed() {
    return disposed;
  }

  private Mono<CommandHandler> open() {
    String late = "No connection within " + settings.timeout().toMillis() + " ms";
    return settings
        .connector()
        .single()
        .flatMap(this::shakeHands)
        .timeout(
            settings.timeout(),
            Mono.error(() -> new TimeoutException(late)),
            LibrarySchedulers.PARALLEL);
  }

  private Mono<CommandHandler> shakeHands(Connection connection) {
    CommandHandler opened = new CommandHandler(this, connection.channel());
    connection.markPersistent(false).addHandlerLast("resp", opened);
    return Handshake.run(opened, settings)
        .onErrorMap(ConnectionLostException.class, ReconnectingConnection::lostWhileConnecting)
        .doOnError(error -> opened.close())
        .doOnCancel(opened::close)
        .thenReturn(opened)
        .doOnDiscard(CommandHandler.class, CommandHandler::close);
  }

  /** No caller's command was sent, so this must not say that one may have run. */
  private static IOException lostWhileConnecting(ConnectionLostException lost) {
    Throwable cause = lost.getCause();
    return new IOException(
        "The connection closed during the handshake"
            + (cause == null ? "" : ": " + cause.getMessage()),
        cause);
  }

  private void onReady(CommandHandler opened) {
    boolean unwanted;
    synchronized (this) {
      unwanted = disposed;
      connecting = false;
      everConnected = true;
      connectedNs = System.nanoTime();
      lastFailure = null;
      handler = opened;
    }
    if (unwanted || !opened.isOpen()) {
      opened.close();
      onLost(opened);
    } else {
      listener.onReady(opened);
      opened.wake();
    }
  }

  private void onFailure(Throwable cause) {
    boolean retry;
    boolean news;
    synchronized (this) {
      // A server that has never answered is more likely a wrong address than an outage.
      retry = everConnected && !Handshake.isFinal(cause);
      news = lastFailure == null;
      lastFailure = cause;
      failures++;
    }
    if (!retry) {
      giveUp(cause);
      return;
    } else if (news) {
      log.warn("Cannot reconnect, and will keep trying: {}", cause.toString());
    }
    synchronized (this) {
      connecting = false;
    }
    connectIfNeeded();
  }

  private void giveUp(Throwable cause) {
    listener.onGiveUp(cause);
    List<Call> unsent;
    synchronized (this) {
      connecting = false;
      unsent = new ArrayList<>(waiting);
      waiting.clear();
      release(unsent.size());
    }
    unsent.forEach(call -> call.fail(cause));
    connectIfNeeded();
  }

  /** Doubles with each failure, less up to a half at random so that clients do not move as one. */
  private long backoffNs() {
    double ns = settings.minBackoff().toNanos() * Math.pow(2, failures - 1.0);
    double capped = Math.min(ns, (double) settings.maxBackoff().toNanos());
    return failures == 0 ? 0 : (long) (capped * ThreadLocalRandom.current().nextDouble(0.5, 1));
  }

  /** One timer serves all calls: they share a timeout, so the oldest is always due first. */
  private void startTicking() {
    if (!ticking) {
      ticking = true;
      long periodNs = Math.min(MAX_TICK_NS, settings.timeout().toNanos() / 8);
      LibrarySchedulers.PARALLEL.schedule(this::tick, periodNs, TimeUnit.NANOSECONDS);
    }
  }

  private void tick() {
    List<Call> late = new ArrayList<>();
    CommandHandler current;
    Throwable cause;
    synchronized (this) {
      long nowNs = System.nanoTime();
      while (!waiting.isEmpty() && waiting.getFirst().isOlderThan(settings.timeout(), nowNs)) {
        late.add(waiting.removeFirst());
      }
      release(late.size());
      current = handler;
      cause = lastFailure;
      ticking = false;
      if (pending.get() > 0 && !disposed) {
        startTicking();
      }
    }
    String why = current != null ? "the server is not reading" : "there is no connection";
    String outcome =
        "it was not sent, as " + why + (cause == null ? "" : ": " + cause.getMessage());
    late.forEach(call -> call.timeOut(settings.timeout(), outcome));
    if (current != null) {
      current.expire(settings.timeout());
    }
  }
}
