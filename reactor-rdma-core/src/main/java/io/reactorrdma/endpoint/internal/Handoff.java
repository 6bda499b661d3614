package io.reactorrdma.endpoint.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/**
 * Passes the result of a future to one subscriber, on the thread that {@link Signals} picks, and
 * makes sure that a subscriber who has cancelled leaks nothing. Thread-safe.
 */
public final class Handoff<T> implements Subscription {
  private final Signals signals;
  private final Subscriber<? super T> subscriber;
  private final CompletableFuture<T> result;
  private final Consumer<CompletableFuture<T>> abandon;

  /** Completes at the first request. */
  private final CompletableFuture<Void> asked = new CompletableFuture<>();

  /** Set by whichever comes first, the signal or the cancel. */
  private final AtomicBoolean settled = new AtomicBoolean();

  private Handoff(
      Signals signals,
      Subscriber<? super T> subscriber,
      CompletableFuture<T> result,
      Consumer<CompletableFuture<T>> abandon) {
    this.signals = signals;
    this.subscriber = subscriber;
    this.result = result;
    this.abandon = abandon;
  }

  /**
   * Returns a {@code Mono} of what {@code start} yields, started anew for each subscriber. If the
   * subscriber cancels before it has been given the value, {@code abandon} is called, and the value
   * goes to the discard hook.
   */
  public static <T> Mono<T> of(
      Signals signals,
      Callable<CompletableFuture<T>> start,
      Consumer<CompletableFuture<T>> abandon) {
    return DropGuard.<T>of(
        subscriber -> new Handoff<T>(signals, subscriber, started(start), abandon).subscribe(),
        lost -> abandon.accept(CompletableFuture.completedFuture(lost)));
  }

  /** As {@link #of}, but a cancel cancels the future, or closes its value if that is too late. */
  public static <T> Mono<T> ofCancellable(
      Signals signals, Callable<CompletableFuture<T>> start, Consumer<T> close) {
    return of(
        signals,
        start,
        result -> {
          if (!result.cancel(false)) {
            result.thenAccept(close);
          }
        });
  }

  /** Returns a {@code Mono} that ends as the action does. Cancelling does not stop the action. */
  public static Mono<Void> ofAction(Signals signals, Supplier<CompletableFuture<?>> action) {
    return of(signals, () -> action.get().thenRun(() -> {}), unstoppable -> {});
  }

  /** Returns a future for the task to complete on the loop. It fails if the loop has shut down. */
  public static <T> CompletableFuture<T> onLoop(
      EventLoop loop, Consumer<CompletableFuture<T>> task) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Runnable unlessShutDown =
        () -> {
          if (loop.isShutdown()) { // Even on the loop: its last tasks run after its shutdown hooks.
            result.completeExceptionally(loopHasShutDown());
          } else {
            task.accept(result);
          }
        };
    if (!Loops.offer(loop, unlessShutDown)) {
      result.completeExceptionally(loopHasShutDown());
    }
    return result;
  }

  public static RdmaException loopHasShutDown() {
    return new RdmaException("The event loop has shut down");
  }

  private static <T> CompletableFuture<T> started(Callable<CompletableFuture<T>> start) {
    try {
      return start.call();
    } catch (Exception e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private void subscribe() {
    subscriber.onSubscribe(this);
    result.whenComplete(
        (value, failure) -> {
          if (failure != null) {
            signals.fail(() -> end(failure));
          } else if (value == null) {
            signals.emit(() -> end(null));
          } else {
            asked.thenRun(() -> signals.emit(() -> emit(value)));
          }
        });
  }

  private void end(@Nullable Throwable failure) {
    if (settled.compareAndSet(false, true)) {
      Signals.end(
          subscriber,
          failure instanceof CompletionException && failure.getCause() != null
              ? failure.getCause()
              : failure);
    }
  }

  private void emit(T value) {
    if (!settled.compareAndSet(false, true)) {
      Operators.onDiscard(value, Operators.toCoreSubscriber(subscriber).currentContext());
      return;
    }
    try {
      subscriber.onNext(value);
    } catch (Throwable e) {
      abandon.accept(result);
      subscriber.onError(e);
      throw e;
    }
    subscriber.onComplete();
  }

  @Override
  public void request(long count) {
    if (Operators.validate(count)) {
      asked.complete(null);
    }
  }

  @Override
  public void cancel() {
    if (settled.compareAndSet(false, true)) {
      abandon.accept(result);
      asked.complete(null);
    }
  }
}
