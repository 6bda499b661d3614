package io.reactorrdma.internal;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Closes the resource of a {@code Mono} whose subscriber gave up just as it was signalled. Reactor
 * drops such a value without calling the discard hook. Thread-safe.
 *
 * <p>Many operators also cancel after they have taken a value, and Reactor has no public way to
 * tell the two apart, so this looks at the caller. {@code DropGuardTest} fails if an upgrade
 * changes it.
 */
public final class DropGuard<T> implements CoreSubscriber<T>, Subscription {
  /** The subscribers of {@code subscribe}, {@code block} and {@code blockOptional}, giving up. */
  private static final Set<String> GIVING_UP =
      Set.of(
          "reactor.core.publisher.LambdaMonoSubscriber.dispose",
          "reactor.core.publisher.BlockingSingleSubscriber.dispose",
          "reactor.core.publisher.BlockingOptionalMonoSubscriber.dispose");

  private final CoreSubscriber<? super T> subscriber;
  private final CompletableFuture<T> signalled = new CompletableFuture<>();
  private final CompletableFuture<Boolean> dropped = new CompletableFuture<>();
  private volatile @Nullable Subscription upstream;
  private volatile @Nullable Thread emitter;

  private DropGuard(CoreSubscriber<? super T> subscriber, Consumer<? super T> close) {
    this.subscriber = subscriber;
    dropped.thenRun(() -> signalled.thenAccept(close));
  }

  /** Returns {@code source}, but a dropped value goes to {@code close}. Apply this last. */
  public static <T> Mono<T> of(Mono<? extends T> source, Consumer<? super T> close) {
    return Mono.fromDirect(
        subscriber ->
            source.subscribe(new DropGuard<T>(Operators.toCoreSubscriber(subscriber), close)));
  }

  /**
   * Returns whether a cancel shows that the subscriber does not take the value. Call it directly
   * from {@code cancel}.
   *
   * @param emitter the thread that is inside the subscriber's {@code onNext}, if any is
   */
  public static boolean isDrop(@Nullable Thread emitter) {
    if (Thread.currentThread().equals(emitter)) {
      return TimeoutRace.isDropping();
    }
    return StackWalker.getInstance()
        .walk(frames -> frames.skip(2).findFirst())
        .filter(caller -> GIVING_UP.contains(caller.getClassName() + "." + caller.getMethodName()))
        .isPresent();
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
    signalled.complete(value);
    emitter = Thread.currentThread();
    try {
      subscriber.onNext(value);
    } finally {
      emitter = null;
    }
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
    if (isDrop(emitter)) {
      dropped.complete(true);
    }
    requireNonNull(upstream).cancel();
  }
}
