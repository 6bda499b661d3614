package io.reactorrdma.testing;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Forces the race between a value and a {@code dispose} from another thread. */
public final class LateDispose {
  private LateDispose() {}

  /** Disposes of a subscriber when its value has left {@code source}, and returns that value. */
  public static <T> T of(Mono<T> source) {
    CompletableFuture<T> onItsWay = new CompletableFuture<>();
    Disposable subscriber =
        Mono.<T>fromDirect(
                last ->
                    source.subscribe(
                        onItsWay::complete,
                        onItsWay::completeExceptionally,
                        () -> {},
                        last::onSubscribe))
            .subscribe();
    T value = requireNonNull(Mono.fromFuture(onItsWay).block(Machine.PATIENCE));
    subscriber.dispose();
    return value;
  }
}
