package io.reactorrdma.client.resp.internal;

import io.reactorrdma.connection.internal.polling.CallerSpin;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.scheduler.Schedulers;

/**
 * A reply for which a caller that blocks {@linkplain CallerSpin spins} before it sleeps. Any other
 * subscriber goes straight to the source. Immutable.
 */
public final class QuickReply<T> extends MonoOperator<T, T> {
  private final CallerSpin spin;

  public QuickReply(Mono<? extends T> source, CallerSpin spin) {
    super(source);
    this.spin = spin;
  }

  /** Applies operators to a reply, which would otherwise hide that it is one of these. */
  public static <T, R> Mono<R> through(Mono<T> reply, Function<Mono<T>, Mono<R>> operators) {
    Mono<R> result = operators.apply(reply);
    return reply instanceof QuickReply<T> quick ? new QuickReply<>(result, quick.spin) : result;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    source.subscribe(subscriber);
  }

  @Override
  public @Nullable T block() {
    return new Spinning().block();
  }

  @Override
  public @Nullable T block(Duration timeout) {
    return new Spinning().block(timeout);
  }

  @Override
  public Optional<T> blockOptional() {
    return new Spinning().blockOptional();
  }

  @Override
  public Optional<T> blockOptional(Duration timeout) {
    return new Spinning().blockOptional(timeout);
  }

  /** Spins while it is subscribed to, so that the waiting and its errors remain Reactor's own. */
  private final class Spinning extends Mono<T> {
    @Override
    public void subscribe(CoreSubscriber<? super T> subscriber) {
      AtomicBoolean replied = new AtomicBoolean();
      source.doAfterTerminate(() -> replied.set(true)).subscribe(subscriber);
      if (!Schedulers.isInNonBlockingThread()) {
        spin.await(replied::get);
      }
    }
  }
}
