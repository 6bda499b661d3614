package io.reactorrdma.endpoint;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** Passes a resource to a subscriber, and makes sure that one who has cancelled leaks nothing. */
final class Handoff {
  private Handoff() {}

  /**
   * Returns a {@code Mono} of what {@code start} yields, started anew for each subscriber. If the
   * subscriber cancels before it has been given the value, {@code abandon} is called, once.
   */
  static <T> Mono<T> of(
      Supplier<CompletableFuture<T>> start, Consumer<CompletableFuture<T>> abandon) {
    return Mono.defer(
        () -> {
          CompletableFuture<T> result = start.get();
          AtomicBoolean settled = new AtomicBoolean();
          return Mono.<T>create(
                  sink ->
                      result.whenComplete(
                          (value, failure) -> {
                            if (failure == null) {
                              sink.success(value);
                            } else if (settled.compareAndSet(false, true)) {
                              sink.error(failure);
                            }
                          }))
              .filter(value -> settled.compareAndSet(false, true))
              .doOnCancel(
                  () -> {
                    if (settled.compareAndSet(false, true)) {
                      abandon.accept(result);
                    }
                  });
        });
  }
}
