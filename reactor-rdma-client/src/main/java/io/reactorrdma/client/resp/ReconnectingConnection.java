package io.reactorrdma.client.resp;

import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.Resubscription;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * A connection that is opened when there is work, and again after it is lost. It holds the calls
 * that have not been sent. Thread-safe. No caller's code runs under its lock.
 */
final class ReconnectingConnection implements CommandHandler.Owner {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);
  private static final long MAX_TICK_NS = TimeUnit.MILLISECONDS.toNanos(250);

  /** What differs between the connection for commands and the one for subscriptions. */
  interface Listener {
    /** Takes a value that answers no command, or returns false. Called on the event loop. */
    boolean consume(RespValue value);

    /** Tells whether to stay connected even with no call waiting. Takes no lock. */
    boolean wantsConnection();

    default void onReady(CommandHandler handler) {}

    /** Tells whether nothing would be missed between one connection and the next. Takes no lock. */
    default boolean allowsGap() {
      return false;
    }

    /** Reports that connecting failed, and will not be tried again until there is new work. */
    default void onGiveUp(Throwable cause) {}
  }

  private final Listener listener;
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

  /** Returns a Mono that sends a command for each subscription. */
  Mono<RespValue> call(byte[][] words, @Nullable CallBuffers buffers) {
    return Mono.create(
        sink -> {
          Call call = new Call(words, buffers, sink);
          sink.onCancel(call);
          submit(call);
        });
  }

  private void submit(Call call) {
    RuntimeException refusal = null;
    CommandHandler current;
    synchronized (this) {
      current = handler;
      if (disposed) {
        refusal = disposedError();
      } else if (pending.get() >= settings.maxPending()) {
        refusal = settings.tooManyPending();
      } else {
        pending.incrementAndGet();
        waiting.addLast(call);
        startTicking();
      }
    }
    if (refusal != null) {
      refuse(call::fail, refusal);
    } else if (current != null) {
      current.wake();
    } else {
      connectIfNeeded();
    }
  }

  /** An ordinary thread hears of a full queue at once, which is what slows it down. */
  static void refuse(Consumer<Throwable> caller, RuntimeException refusal) {
    if (refusal instanceof RejectedExecutionException && !Resubscription.isOnSharedThread()) {
      caller.accept(refusal);
    } else {
      Resubscription.afterPause(() -> caller.accept(refusal));
    }
  }

  @Override
  public boolean consume(RespValue value) {
    return listener.consume(value);
  }

  @Override
  public void onReply(RespValue reply) {
    release(1);
  }

  /** Hands the next call to a handler, if that is the one in use. It is never handed out again. */
  @SuppressWarnings("ReferenceEquality")
  @Override
  public synchronized @Nullable Call take(CommandHandler taker) {
    while (taker == handler && !waiting.isEmpty()) {
      Call call = waiting.removeFirst();
      if (call.claim()) {
        return call;
      }
      release(1);
    }
    return null;
  }

  /** Counts a call that a handler makes for itself, so that it times out as the others do. */
  @Override
  public synchronized void countOwnCall() {
    pending.incrementAndGet();
    startTicking();
  }

  @Override
  public void onReplaceable(CommandHandler current) {
    if (listener.allowsGap()) {
      current.retire();
    }
  }

  private void release(int calls) {
    pending.addAndGet(-calls);
  }

  void connectIfNeeded() {
    int earlierFailures;
    synchronized (this) {
      if (disposed
          || connecting
          || handler != null
          || (waiting.isEmpty() && !listener.wantsConnection())) {
        return;
      }
      connecting = true;
      earlierFailures = failures;
    }
    attempt.replace(
        Handshake.connect(settings, this, earlierFailures)
            .subscribe(this::onReady, this::onFailure));
  }

  @SuppressWarnings("ReferenceEquality")
  @Override
  public void onLost(CommandHandler lost, int unansweredCalls) {
    release(unansweredCalls);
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

  synchronized boolean hasEverConnected() {
    return everConnected;
  }

  synchronized boolean isDisposed() {
    return disposed;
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
      onLost(opened, 0);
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
