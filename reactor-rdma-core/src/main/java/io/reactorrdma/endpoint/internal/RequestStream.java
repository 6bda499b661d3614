package io.reactorrdma.endpoint.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * A listener's connection requests, for one subscriber. Owned by the listener's loop, except that
 * any thread may subscribe, request or cancel.
 *
 * @param <T> a request as the subscriber sees it
 */
public final class RequestStream<T> implements Publisher<T>, Subscription {
  private static final Logger log = LoggerFactory.getLogger(RequestStream.class);
  private static final String NOT_TAKEN = "the server is not taking requests";

  private final EventLoop loop;
  private final Signals signals;
  private final Function<PendingRequest, T> wrap;
  private final AtomicBoolean subscribed = new AtomicBoolean();
  private final AtomicInteger lateSubscribers = new AtomicInteger();

  /** The one subscriber, from the return of its {@code onSubscribe} until it ends or cancels. */
  private final AtomicReference<@Nullable CoreSubscriber<? super T>> subscriber =
      new AtomicReference<>();

  private volatile Runnable closeListener = () -> {};
  private volatile boolean cancelled;
  private volatile boolean ended;
  private volatile @Nullable Throwable failure;

  // The loop's. The acceptor bounds the live requests, and the others go as new ones come.
  private final ArrayDeque<PendingRequest> waiting = new ArrayDeque<>();
  private long demand;
  private boolean emitting;

  public RequestStream(EventLoop loop, Function<PendingRequest, T> wrap) {
    this.wrap = wrap;
    this.loop = loop;
    this.signals = Signals.on(loop);
  }

  /** Sets what a cancel does. It must lead to {@link #end}. */
  public void onCancel(Runnable closeListener) {
    this.closeListener = closeListener;
  }

  @Override
  public void subscribe(Subscriber<? super T> newcomer) {
    if (subscribed.getAndSet(true)) {
      turnAway(newcomer);
      return;
    }
    newcomer.onSubscribe(this);
    subscriber.set(Operators.toCoreSubscriber(newcomer));
    signals.emit(this::catchUp);
  }

  /** This may be on Netty's global executor, but only if the loop is shutting down. */
  private void catchUp() {
    if (ended) {
      signalEnd();
    } else if (loop.inEventLoop()) {
      emitWaiting();
    }
  }

  private void turnAway(Subscriber<? super T> newcomer) {
    int late = ended || cancelled ? lateSubscribers.incrementAndGet() : 0;
    if (late == 1 && cancelled) {
      log.warn(
          "A listener has closed because its requests() were cancelled, so subscribing again brings none. To keep serving, handle each request's error inside the flatMap");
    }
    CompletableFuture<T> answer = new CompletableFuture<>();
    if (late == 0) {
      answer.completeExceptionally(
          new IllegalStateException(
              "A listener's requests() allow only one subscriber. Use share() for more"));
    } else if (late <= Signals.LATE_COMPLETIONS) {
      answer.complete(null);
    } else {
      answer.completeExceptionally(new RdmaException("The listener is closed"));
    }
    Handoff.of(signals, () -> answer, nothing -> {}).subscribe(newcomer);
  }

  @Override
  public void request(long count) {
    if (Operators.validate(count)) {
      Loops.run(
          loop,
          () -> {
            demand = Operators.addCap(demand, count);
            emitWaiting();
          });
    }
  }

  @Override
  public void cancel() {
    if (!cancelled && !ended) {
      cancelled = true;
      closeListener.run();
    }
  }

  /** Any thread: queues a request, or rejects it if the stream or its loop has ended. */
  public void offer(PendingRequest request) {
    if (!Loops.offer(loop, () -> add(request))) {
      request.reject(NOT_TAKEN);
    }
  }

  private void add(PendingRequest request) {
    if (ended) {
      drop(request);
      return;
    }
    waiting.removeIf(PendingRequest::isClaimed);
    waiting.add(request);
    emitWaiting();
  }

  private void emitWaiting() {
    Subscriber<? super T> current = subscriber.get();
    if (current == null || emitting) {
      return;
    }
    emitting = true;
    while (demand > 0 && !cancelled && !waiting.isEmpty()) {
      PendingRequest next = waiting.remove();
      if (!next.isClaimed()) {
        emit(current, next);
      }
    }
    emitting = false;
  }

  private void emit(Subscriber<? super T> current, PendingRequest request) {
    try {
      current.onNext(wrap.apply(request));
      // Only now, because an operator that throws never asks for a replacement.
      demand -= demand == Long.MAX_VALUE ? 0 : 1;
    } catch (Throwable e) {
      log.error(
          "Rejecting the request from {}, whose subscriber threw", request.remoteAddress(), e);
      request.reject(NOT_TAKEN);
    }
  }

  private void drop(PendingRequest request) {
    request.reject(NOT_TAKEN);
    CoreSubscriber<? super T> current = subscriber.get();
    if (current != null) {
      Operators.onDiscard(wrap.apply(request), current.currentContext());
    }
  }

  /** Rejects the requests that wait, and ends the subscriber. Only the first call counts. */
  public void end(@Nullable Throwable cause) {
    if (ended) {
      return;
    }
    failure = cause;
    List<PendingRequest> unanswered = List.copyOf(waiting);
    waiting.clear();
    unanswered.forEach(this::drop);
    ended = true;
    signalEnd();
  }

  private void signalEnd() {
    Subscriber<? super T> current = subscriber.getAndSet(null);
    if (current != null && !cancelled) {
      Signals.end(current, failure);
    }
  }
}
