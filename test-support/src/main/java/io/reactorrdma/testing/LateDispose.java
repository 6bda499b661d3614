package io.reactorrdma.testing;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** Forces the race between a value and a subscriber that gives up on another thread. */
public final class LateDispose {
  private LateDispose() {}

  /** Disposes of a subscriber just as its value leaves {@code source}, and returns that value. */
  public static <T> T of(Mono<T> source) {
    return of(source, late -> late.subscribe()::dispose);
  }

  /**
   * Has a subscriber give up, and holds its cancel back until the value of {@code source} has
   * reached it. Returns that value.
   *
   * @param subscribe subscribes, and returns what gives up
   */
  public static <T> T of(Mono<T> source, Function<Mono<T>, Runnable> subscribe) {
    CompletableFuture<T> passed = new CompletableFuture<>();
    CompletableFuture<Subscription> upstream = new CompletableFuture<>();
    Mono<T> late =
        Mono.fromDirect(
            last -> {
              last.onSubscribe(Operators.emptySubscription());
              source.subscribe(
                  new BaseSubscriber<T>() {
                    @Override
                    protected void hookOnSubscribe(Subscription subscription) {
                      upstream.complete(subscription);
                    }

                    @Override
                    protected void hookOnNext(T value) {
                      last.onNext(value);
                      passed.complete(value);
                    }

                    @Override
                    protected void hookOnError(Throwable error) {
                      passed.completeExceptionally(error);
                    }
                  });
            });
    subscribe.apply(late).run();
    upstream.join().request(1);
    T value = requireNonNull(Mono.fromFuture(passed).block(Machine.PATIENCE));
    upstream.join().cancel();
    return value;
  }
}
