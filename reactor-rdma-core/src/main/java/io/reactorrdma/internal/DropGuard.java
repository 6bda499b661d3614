package io.reactorrdma.internal;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * A {@code Mono} of a resource, which it closes if the subscriber gives up just as the resource is
 * signalled. Reactor loses such a value without calling the discard hook. Thread-safe.
 *
 * <p>A cancel alone says too little, since many operators cancel after they have taken a value. So
 * the resource is closed if the cancel came first, if Reactor reports {@linkplain Drops a drop}, or
 * if {@code block} throws.
 */
public final class DropGuard<T> extends Mono<T> {
  private final Publisher<? extends T> source;
  private final Consumer<? super T> close;

  private DropGuard(Publisher<? extends T> source, Consumer<? super T> close) {
    this.source = source;
    this.close = close;
  }

  /**
   * Returns {@code source}, but a value that is lost goes to the discard hook and to {@code close},
   * which must bear being called twice. Apply this last.
   */
  public static <T> Mono<T> of(Publisher<? extends T> source, Consumer<? super T> close) {
    return new DropGuard<>(source, close);
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    source.subscribe(new Guard(subscriber));
  }

  @Override
  public @Nullable T block() {
    return blockOptional().orElse(null);
  }

  @Override
  public @Nullable T block(Duration timeout) {
    return blockOptional(timeout).orElse(null);
  }

  @Override
  public Optional<T> blockOptional() {
    return await(Mono::blockOptional);
  }

  @Override
  public Optional<T> blockOptional(Duration timeout) {
    return await(watched -> watched.blockOptional(timeout));
  }

  /** A wait that has timed out or was interrupted forgets a late value, and tells no hook. */
  private Optional<T> await(Function<Mono<T>, Optional<T>> block) {
    CompletableFuture<T> signalled = new CompletableFuture<>();
    try {
      return block.apply(doOnNext(signalled::complete));
    } catch (RuntimeException failure) {
      signalled.thenAccept(close);
      throw failure;
    }
  }

  private final class Guard implements CoreSubscriber<T>, Subscription {
    private final CoreSubscriber<? super T> subscriber;

    /** Set by whichever comes first, the value or a cancel. */
    private final AtomicBoolean settled = new AtomicBoolean();

    /** Without a cancel, a drop is that of one subscriber among several, as after {@code cache}. */
    private final CompletableFuture<Void> cancelled = new CompletableFuture<>();

    private volatile @Nullable Subscription upstream;

    Guard(CoreSubscriber<? super T> subscriber) {
      this.subscriber = subscriber;
    }

    @Override
    public Context currentContext() {
      return subscriber.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      upstream = subscription;
      subscriber.onSubscribe(this);
    }

    @Override
    public void onNext(T value) {
      if (settled.getAndSet(true)) {
        onLost(value);
      } else if (Drops.dropsOnNext(subscriber, value)) {
        cancelled.thenRun(() -> onLost(value));
      }
    }

    /** The hook comes first, so that one which releases the value finds it whole. */
    private void onLost(T value) {
      Operators.onDiscard(value, currentContext());
      close.accept(value);
    }

    @Override
    public void onError(Throwable failure) {
      subscriber.onError(failure);
    }

    @Override
    public void onComplete() {
      subscriber.onComplete();
    }

    @Override
    public void request(long count) {
      requireNonNull(upstream).request(count);
    }

    @Override
    public void cancel() {
      settled.set(true);
      cancelled.complete(null);
      requireNonNull(upstream).cancel();
    }
  }
}
