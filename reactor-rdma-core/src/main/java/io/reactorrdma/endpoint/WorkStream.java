package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.endpoint.internal.Handoff;
import io.reactorrdma.endpoint.internal.Signals;
import io.reactorrdma.internal.Drops;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.concurrent.Queues;
import reactor.util.context.Context;

/**
 * One subscription to an endpoint's work: passes demand up to the publisher of work, and results
 * down. Signals come from any thread and are acted on by the endpoint's loop.
 *
 * @param <T> {@link Completion}, {@link ReceivedMessage}, or {@link Void} if successes go
 *     unreported
 */
final class WorkStream<T> implements CoreSubscriber<WorkRequest>, Subscription {
  private static final Logger log = LoggerFactory.getLogger(WorkStream.class);

  private final WorkQueues queues;
  private final CoreSubscriber<? super T> subscriber;
  private final Class<T> type;
  private final Queue<WorkRequest> arrivals;

  /** How many requests may be unfinished. */
  private final int limit;

  /** Whether successes go unreported. */
  final boolean quiet;

  private final AtomicLong demand = new AtomicLong();
  private final AtomicInteger signals = new AtomicInteger();
  private final Runnable drain = this::drain;

  private volatile @Nullable Subscription upstream;
  private volatile boolean upstreamDone;
  private volatile @Nullable Throwable failure;
  private volatile boolean over;
  private volatile boolean cancelled;
  private volatile boolean drained;

  /** Whether {@code subscribe} has returned, before which no end may be signalled. */
  private volatile boolean subscribed;

  /** Whether the loop has seen the close, and may be waiting for {@link #subscribed}. */
  private volatile boolean foundClosed;

  // The loop's.
  boolean awaitsResume;
  private int asked;
  private int unfinished;
  private boolean closedInOrder;
  private boolean started;
  private boolean hasSent;
  private boolean hasReceived;

  /** Whether the stream began after the close, and has had no result. */
  private boolean late;

  private WorkStream(
      WorkQueues queues, CoreSubscriber<? super T> subscriber, Class<T> type, int limit) {
    this.queues = queues;
    this.subscriber = subscriber;
    this.type = type;
    this.limit = limit;
    this.quiet = type == Void.class;
    this.hasReceived = type == ReceivedMessage.class;
    this.arrivals = Queues.<WorkRequest>get(limit).get();
  }

  /**
   * Returns a publisher that posts the work anew for each subscriber. It is not made by {@code
   * Flux.from}, whose assembly hooks would stand between it and a {@code timeout}.
   */
  static <T> Flux<T> of(
      WorkQueues queues, Publisher<? extends WorkRequest> work, Class<T> type, int limit) {
    requireNonNull(work, "work");
    return new Flux<>() {
      @Override
      public void subscribe(CoreSubscriber<? super T> subscriber) {
        new WorkStream<>(queues, subscriber, type, limit).subscribeTo(work);
      }
    };
  }

  /** Returns a publisher, made as {@link #of} makes one, of one request's completion. */
  static Mono<Completion> ofOne(WorkQueues queues, WorkRequest request) {
    Mono<WorkRequest> work = Mono.just(request);
    return new Mono<>() {
      @Override
      public void subscribe(CoreSubscriber<? super Completion> subscriber) {
        new WorkStream<>(queues, subscriber, Completion.class, 1).subscribeTo(work);
      }
    };
  }

  private void subscribeTo(Publisher<? extends WorkRequest> work) {
    work.subscribe(this);
    subscribed = true;
    if (foundClosed) {
      queues.signals.fail(this::resume);
    }
  }

  @Override
  public Context currentContext() {
    return subscriber.currentContext();
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    if (Operators.validate(upstream, subscription)) {
      upstream = subscription;
      // Held, so that a request made inside onSubscribe brings no signal until that has returned.
      signals.incrementAndGet();
      subscriber.onSubscribe(this);
      schedule();
    }
  }

  @Override
  public void onNext(WorkRequest request) {
    if (!arrivals.offer(request)) {
      failure = Exceptions.failWithOverflow();
      discard(request);
    }
    if (drained) {
      discardArrivals();
    }
    resume();
  }

  @Override
  public void onError(Throwable cause) {
    failure = cause;
    resume();
  }

  @Override
  public void onComplete() {
    upstreamDone = true;
    resume();
  }

  @Override
  public void request(long count) {
    if (Operators.validate(count)) {
      demand.accumulateAndGet(count, Operators::addCap);
      resume();
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
    over = true;
    queues.receives.announceCancel();
    resume();
  }

  boolean isOver() {
    return over;
  }

  void resume() {
    if (signals.getAndIncrement() == 0) {
      schedule();
    }
  }

  private void schedule() {
    if (!Loops.run(queues.connection.loop(), drain)) {
      refuse(Handoff.loopHasShutDown());
      requireNonNull(upstream).cancel();
      drained = true;
      discardArrivals();
    }
  }

  private void drain() {
    if (!started) {
      started = true;
      late = queues.isClosed();
      queues.streams.add(this);
    }
    for (int seen = signals.get(); seen != 0; seen = signals.addAndGet(-seen)) {
      boolean done = upstreamDone;
      takeArrivals();
      Throwable cause = failure;
      if (cause != null) {
        end(cause);
      } else if (unfinished == 0 && (done || closedInOrder)) {
        complete();
      }
      if (over) {
        // The count of signals stays above zero, so this never runs again.
        leave(done);
        return;
      }
      askForMore();
      if (queues.isClosed()) {
        // A publisher may end inside subscribe, and then has missed nothing.
        foundClosed = true;
        if (subscribed && signals.get() == seen && isIdleForGood()) {
          endWhileIdle();
        }
      }
    }
    queues.post();
  }

  private void leave(boolean upstreamIsDone) {
    queues.streams.remove(this);
    giveUpUnfinished();
    drained = true;
    discardArrivals();
    if (!upstreamIsDone) {
      try {
        requireNonNull(upstream).cancel();
      } catch (Throwable e) {
        threw(e);
      }
    }
  }

  private void giveUpUnfinished() {
    if (unfinished > 0) {
      queues.onCancel(hasSent, hasReceived);
    }
  }

  /** The queue allows one consumer at a time, and a late request may come from any thread. */
  private void discardArrivals() {
    while (!arrivals.isEmpty()) {
      WorkRequest request;
      synchronized (this) {
        request = arrivals.poll();
      }
      if (request != null) {
        discard(request);
      }
    }
  }

  /** After the close, a stream goes on only if it may yet ask for a message that is kept. */
  private boolean isIdleForGood() {
    boolean mayReceive = hasReceived || (!hasSent && asked == 0);
    return unfinished == 0 && !(mayReceive && queues.receives.hasKept());
  }

  /** More work may come, but could never run. Only a stream of receives has missed nothing. */
  private void endWhileIdle() {
    IOException cause = queues.cause();
    if (cause == null && hasReceived && !hasSent) {
      closedInOrder = true;
    } else {
      end(cause == null ? closed() : cause);
    }
    signals.incrementAndGet();
  }

  private static RdmaException closed() {
    return new RdmaException("The connection is closed");
  }

  private void takeArrivals() {
    for (WorkRequest request; !over && (request = arrivals.poll()) != null; ) {
      asked--;
      unfinished++;
      hasSent |= !request.isReceive();
      hasReceived |= request.isReceive();
      try {
        queues.add(this, request);
      } catch (IllegalArgumentException | IllegalStateException | RdmaException e) {
        unfinished--;
        end(e);
      }
    }
  }

  private void askForMore() {
    int count = (int) Math.min(demand.get(), limit - asked - unfinished);
    if (count > 0 && !closedInOrder) {
      demand.accumulateAndGet(count, (now, used) -> now == Long.MAX_VALUE ? now : now - used);
      asked += count;
      try {
        requireNonNull(upstream).request(count);
      } catch (Throwable e) {
        threw(e);
      }
    }
  }

  /** Emits the result of a request, and returns whether the subscriber took it. */
  boolean succeeded(@Nullable Object result) {
    unfinished--;
    late = false;
    if (over || quiet) {
      return !over;
    }
    try {
      // An operator before the timeout may have acted on the value, and must not see it twice.
      return !(Drops.dropsOnNext(subscriber, type.cast(requireNonNull(result)))
          && cancelled
          && Drops.meetsTimeoutFirst(subscriber));
    } catch (Throwable e) {
      threw(e);
      return true;
    }
  }

  /** Takes a request that failed. {@code cause} is why the connection ended, if it has. */
  void failed(Operation operation, @Nullable IOException cause) {
    unfinished--;
    if (operation.status == CompletionStatus.FLUSHED
        && operation.request.isReceive()
        && cause == null) {
      closedInOrder = true;
    } else if (!over) {
      end(new WorkFailedException(operation.request, operation.status, cause));
    }
  }

  /** Any thread: ends with an error that a retry would meet again at once. */
  void refuse(Throwable cause) {
    if (!over) {
      over = true;
      queues.signals.fail(() -> signalEnd(cause));
      resume();
    }
  }

  private void complete() {
    if (!over) {
      end(late && closedInOrder && !queues.allowsLateCompletion() ? closed() : null);
    }
  }

  private void end(@Nullable Throwable cause) {
    if (over) {
      return;
    }
    over = true;
    giveUpUnfinished(); // First, because the subscriber may retry at once with the same buffers.
    if (subscribed) {
      signalEnd(cause);
    } else if (cause == null) {
      queues.signals.emit(() -> signalEnd(null));
    } else {
      queues.signals.fail(() -> signalEnd(cause));
    }
  }

  private void signalEnd(@Nullable Throwable cause) {
    if (!cancelled) {
      Signals.end(subscriber, cause);
    }
  }

  /** Nobody can tell how much of a message was handled, so the connection cannot go on. */
  private void threw(Throwable thrown) {
    log.error("Closing a connection whose subscriber or publisher of work threw", thrown);
    RdmaException cause = new RdmaException("A subscriber or publisher threw " + thrown, thrown);
    queues.connection.end(cause);
    refuse(cause);
  }

  /** Passes what the subscriber's cancel has left over to its discard hook. */
  void discard(Object leftOver) {
    if (type != ReceivedMessage.class) { // That stream's requests are not the user's.
      Operators.onDiscard(leftOver, currentContext());
    }
  }
}
