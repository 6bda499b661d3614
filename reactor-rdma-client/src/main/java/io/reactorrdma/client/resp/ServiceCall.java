package io.reactorrdma.client.resp;

import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One service call or stream, and its subscriber. It may move between connections until a server
 * may have started it. The event loop of its connection owns the plain fields; the methods may be
 * called from any thread.
 */
abstract sealed class ServiceCall implements WaitingLine.Waiter {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);

  final byte[][] words;
  final Map<String, String> headers;

  final long startedNs = System.nanoTime();

  /** Whether it must also have ended by {@link #sendByNs}; a stream may run for ever. */
  final boolean hasDeadline;

  final AtomicReference<@Nullable CallConnection> connection = new AtomicReference<>();

  /** Whether the call is in a connection's inbox, so that many requests take one place there. */
  final AtomicBoolean inInbox = new AtomicBoolean();

  /** The id on its connection, or 0 until it has been sent. */
  long id;

  long sizeBytes;

  /** The elements that the server may still send. */
  long credit;

  @Nullable Future<?> timer;

  private final Balancer balancer;
  private final Duration allowed;
  private final ContextView context;
  private final AtomicBoolean over = new AtomicBoolean();
  private volatile @Nullable Disposable command;

  private ServiceCall(
      Balancer balancer, byte[][] words, Map<String, String> headers, ContextView context) {
    this.balancer = balancer;
    this.words = words;
    this.headers = headers;
    Deadline given = Deadline.from(context).orElse(null);
    Duration timeout = balancer.settings.timeout();
    Duration left = given == null ? timeout : given.remaining();
    allowed = isStream() && given != null ? left : left.compareTo(timeout) < 0 ? left : timeout;
    hasDeadline = !isStream() || given != null;
    this.context = context;
  }

  final boolean isStream() {
    return this instanceof Stream;
  }

  @Override
  public final boolean isOver() {
    return over.get();
  }

  @Override
  public final long sendByNs() {
    return startedNs + allowed.toNanos();
  }

  final long leftNs() {
    return Math.max(0, sendByNs() - System.nanoTime());
  }

  /** Makes the call as an ordinary command, which has the client's timeout of its own. */
  final void sendAs(Mono<RespValue> ordinary) {
    Mono<RespValue> limited =
        Deadline.from(context).isEmpty()
            ? ordinary
            : ordinary.timeout(
                Duration.ofNanos(leftNs()),
                Mono.error(() -> timeout("it may have been sent, and may have run")),
                LibrarySchedulers.PARALLEL);
    Disposable running = limited.subscribe(this::complete, this::fail, null, Context.of(context));
    command = running;
    if (isOver()) {
      running.dispose();
    }
  }

  /** Takes from the subscriber's demand what may be granted to the server now. */
  long takeCredit() {
    return 0;
  }

  /** Takes an element for which the server had credit. */
  void next(RespValue element) {}

  /** Ends the call with its one reply, or with null at the end of a stream. */
  final void complete(@Nullable RespValue reply) {
    if (CallFrames.TIMED_OUT.equals(reply)) {
      timeOut("it was sent, and may have run");
    } else if (reply != null && reply.isError()) {
      fail(new RespException(reply.asString()));
    } else if (end()) {
      guarded(() -> onSuccess(reply));
    } else if (reply != null) {
      Operators.onDiscard(reply, Context.of(context));
    }
  }

  @Override
  public final void fail(Throwable error) {
    if (end()) {
      guarded(() -> onError(error));
    }
  }

  @Override
  public final void timeOutUnsent(String why) {
    timeOut("it was not sent, as " + why);
  }

  final void timeOut(String outcome) {
    fail(timeout(outcome));
  }

  private TimeoutException timeout(String outcome) {
    long ms = allowed.plusNanos(999_999).toMillis();
    return new TimeoutException(name() + " timed out after " + ms + " ms; " + outcome);
  }

  final void cancel() {
    if (end()) {
      Disposable running = command;
      if (running != null) {
        running.dispose();
      }
      attend();
    }
  }

  /** Has the call's connection look at it again. */
  final void attend() {
    CallConnection current = connection.get();
    if (current != null && inInbox.compareAndSet(false, true)) {
      current.post(this);
    }
  }

  final void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  final String name() {
    return Text.printable(words[0], 32);
  }

  abstract void onSuccess(@Nullable RespValue reply);

  abstract void onError(Throwable error);

  private boolean end() {
    boolean first = over.compareAndSet(false, true);
    if (first) {
      balancer.pending.decrementAndGet();
    }
    return first;
  }

  /** Reactor lets Errors through. One caller's must not disturb the calls of others. */
  final void guarded(Runnable signal) {
    try {
      signal.run();
    } catch (Throwable thrown) {
      log.warn("A subscriber to {} threw", name(), thrown);
      cancel();
    }
  }

  /** A call with one reply. */
  static final class Single extends ServiceCall {
    private final MonoSink<RespValue> sink;

    Single(
        Balancer balancer, byte[][] words, Map<String, String> headers, MonoSink<RespValue> sink) {
      super(balancer, words, headers, sink.contextView());
      this.sink = sink;
    }

    @Override
    void onSuccess(@Nullable RespValue reply) {
      sink.success(reply);
    }

    @Override
    void onError(Throwable error) {
      sink.error(error);
    }
  }

  /** A call whose elements come as its subscriber asks for them. */
  static final class Stream extends ServiceCall {
    private final FluxSink<RespValue> sink;
    private final AtomicLong demand = new AtomicLong();

    Stream(
        Balancer balancer, byte[][] words, Map<String, String> headers, FluxSink<RespValue> sink) {
      super(balancer, words, headers, sink.contextView());
      this.sink = sink;
    }

    void request(long elements) {
      demand.accumulateAndGet(elements, Operators::addCap);
      attend();
    }

    @Override
    long takeCredit() {
      if (credit > CallFrames.STREAM_WINDOW / 2) {
        return 0;
      }
      long taken = Math.min(demand.get(), CallFrames.STREAM_WINDOW - credit);
      demand.addAndGet(-taken);
      credit += taken;
      return taken;
    }

    /** Takes back the credit of a call that its server did not start. */
    void restoreCredit() {
      demand.accumulateAndGet(credit, Operators::addCap);
      credit = 0;
    }

    @Override
    void next(RespValue element) {
      guarded(() -> sink.next(element));
    }

    /** A server that cannot stream sends the elements as one array, which the sink then holds. */
    @Override
    void onSuccess(@Nullable RespValue reply) {
      if (reply != null && !reply.isNil()) {
        RespValue plain = reply.plain();
        boolean many = plain instanceof RespValue.Array || plain instanceof RespValue.SetValue;
        (many ? reply.asList() : List.of(reply)).forEach(sink::next);
      }
      sink.complete();
    }

    @Override
    void onError(Throwable error) {
      sink.error(error);
    }
  }
}
