package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Loops;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Operators;
import reactor.util.concurrent.Queues;
import reactor.util.context.Context;

/**
 * One subscription to an endpoint's completions: passes demand up to the publisher of work, and
 * completions down. Signals come from any thread and are acted on by the endpoint's loop.
 */
final class WorkStream implements CoreSubscriber<WorkRequest>, Subscription {
  private final WorkQueues queues;
  private final Subscriber<? super Completion> subscriber;
  private final Queue<WorkRequest> arrivals;

  /** Whether successes go unreported. */
  final boolean quiet;

  private final AtomicLong demand = new AtomicLong();
  private final AtomicInteger signals = new AtomicInteger();
  private final Runnable drain = this::drain;

  private volatile @Nullable Subscription upstream;
  private volatile boolean upstreamDone;
  private volatile @Nullable Throwable failure;
  private volatile boolean over;

  // The loop's.
  private int asked;
  private int unfinished;
  private boolean closedInOrder;
  private boolean started;
  private boolean hasSent;
  private boolean hasReceived;

  WorkStream(WorkQueues queues, Subscriber<? super Completion> subscriber, boolean quiet) {
    this.quiet = quiet;
    this.queues = queues;
    this.subscriber = subscriber;
    this.arrivals = Queues.<WorkRequest>get(queues.depth).get();
  }

  void start(Publisher<? extends WorkRequest> work) {
    work.subscribe(this);
  }

  @Override
  public Context currentContext() {
    return subscriber instanceof CoreSubscriber<?> core ? core.currentContext() : Context.empty();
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
    over = true;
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
      fail(new RdmaException("The event loop has shut down"));
      requireNonNull(upstream).cancel();
    }
  }

  private void drain() {
    if (!started) {
      started = true;
      queues.streams.add(this);
    }
    for (int seen = signals.get(); seen != 0; seen = signals.addAndGet(-seen)) {
      boolean done = upstreamDone;
      takeArrivals();
      Throwable cause = failure;
      if (cause != null) {
        fail(cause);
      } else if (!over && unfinished == 0 && (done || closedInOrder)) {
        over = true;
        subscriber.onComplete();
      }
      if (over) {
        // The count of signals stays above zero, so this never runs again.
        if (!done) {
          requireNonNull(upstream).cancel();
        }
        arrivals.clear();
        queues.streams.remove(this);
        return;
      }
      askForMore();
      if (queues.isClosed() && signals.get() == seen) {
        endWhileIdle();
      }
    }
    queues.post();
  }

  /** More work may come, but could never run. Only a stream of receives has missed nothing. */
  private void endWhileIdle() {
    IOException cause = queues.cause();
    if (cause == null && hasReceived && !hasSent) {
      closedInOrder = true;
    } else {
      fail(cause == null ? new RdmaException("The connection is closed") : cause);
    }
    signals.incrementAndGet();
  }

  private void takeArrivals() {
    for (WorkRequest request; !over && (request = arrivals.poll()) != null; ) {
      asked--;
      unfinished++;
      hasSent |= request.opcode != null;
      hasReceived |= request.opcode == null;
      try {
        queues.add(this, request);
      } catch (IllegalArgumentException | IllegalStateException e) {
        fail(e);
      }
    }
  }

  private void askForMore() {
    int count = (int) Math.min(demand.get(), queues.depth - asked - unfinished);
    if (count > 0 && !closedInOrder) {
      demand.updateAndGet(now -> now == Long.MAX_VALUE ? now : now - count);
      asked += count;
      requireNonNull(upstream).request(count);
    }
  }

  /** Takes the outcome of a request. {@code cause} is why the connection ended, if it has. */
  void finished(WorkQueues.Operation operation, @Nullable IOException cause) {
    unfinished--;
    if (over) {
      return;
    }
    if (operation.status == CompletionStatus.SUCCESS) {
      if (!quiet) {
        subscriber.onNext(
            new Completion(
                operation.request, operation.length, operation.arrival, operation.value));
      }
    } else if (operation.status == CompletionStatus.FLUSHED
        && operation.request.opcode == null
        && cause == null) {
      closedInOrder = true;
    } else {
      fail(new WorkFailedException(operation.request, operation.status, cause));
    }
  }

  private void fail(Throwable cause) {
    if (!over) {
      over = true;
      subscriber.onError(cause);
    }
  }
}
