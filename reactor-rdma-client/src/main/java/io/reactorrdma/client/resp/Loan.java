package io.reactorrdma.client.resp;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.Multicast;
import io.reactorrdma.client.resp.internal.WaitingLine;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.resp.RespValue;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/**
 * One subscriber's use of a {@link DedicatedConnection}: it waits for one, runs the subscriber's
 * work on it, and gives it back before it signals the result. Thread-safe.
 *
 * <p>This is an operator of its own because a result that races a cancel must reach the discard
 * hook, as it may hold a job that the server has popped. {@code Mono.create} and {@code
 * Mono.usingWhen} can each drop such a value.
 */
final class Loan<T> extends Operators.MonoSubscriber<T, T> implements WaitingLine.Waiter {
  private final long startedNs = System.nanoTime();
  private final DedicatedConnections pool;
  private final Function<? super Loan<T>, ? extends Mono<? extends T>> work;
  private final Disposable.Swap working = Disposables.swap();
  private volatile @Nullable DedicatedConnection connection;
  private volatile boolean hasResult;

  private Loan(
      CoreSubscriber<? super T> actual,
      DedicatedConnections pool,
      Function<? super Loan<T>, ? extends Mono<? extends T>> work) {
    super(actual);
    this.pool = pool;
    this.work = work;
  }

  /** Returns a Mono that makes a loan for each subscriber. */
  static <T> Mono<T> of(
      DedicatedConnections pool, Function<? super Loan<T>, ? extends Mono<? extends T>> work) {
    Mono<T> loans =
        new Mono<>() {
          @Override
          public void subscribe(CoreSubscriber<? super T> actual) {
            Loan<T> loan = new Loan<>(actual, pool, work);
            actual.onSubscribe(loan);
            pool.acquire(loan);
          }
        };
    return DropGuard.of(loans, discarded -> {});
  }

  /** Runs the work. Called on the connection's event loop. */
  void start(DedicatedConnection lent) {
    connection = lent;
    if (isCancelled()) {
      giveBack();
      return;
    }
    try {
      requireNonNull(work.apply(this), "The transaction's function returned null").subscribe(this);
    } catch (Throwable error) {
      fail(error);
    }
  }

  /** Sends a command on the lent connection, for as long as this loan has it. */
  Mono<RespValue> call(String name, byte[][] words, @Nullable CallBuffers buffers) {
    return requireNonNull(connection).call(this, name, words, buffers);
  }

  @Override
  public boolean isOver() {
    return isCancelled();
  }

  @Override
  public long sendByNs() {
    return startedNs + pool.settings.timeout().toNanos();
  }

  @Override
  public void timeOutUnsent(String why) {
    fail(
        new TimeoutException(
            "Nothing was sent: no connection for a blocking command or a transaction was free"
                + " within %d ms, as %s".formatted(pool.settings.timeout().toMillis(), why)));
  }

  /** Ends the loan with an error that does not come from its work. */
  @Override
  public void fail(Throwable error) {
    Multicast.guarded(() -> onError(error));
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    if (working.update(subscription::cancel)) {
      subscription.request(Long.MAX_VALUE);
    }
  }

  @Override
  public void onNext(T result) {
    hasResult = true;
    giveBack();
    complete(result);
  }

  @Override
  public void onComplete() {
    giveBack();
    if (!hasResult && !isCancelled()) {
      actual.onComplete();
    }
  }

  @Override
  public void onError(Throwable error) {
    giveBack();
    if (!isCancelled()) {
      actual.onError(error);
    }
  }

  @Override
  public void cancel() {
    super.cancel();
    DedicatedConnection lent = connection;
    if (lent != null && !hasResult) {
      // On the loop, so that a reply is either read before the cancel or not read at all.
      lent.onLoop(
          () -> {
            lent.giveBack(this);
            working.dispose();
          });
    }
  }

  private void giveBack() {
    DedicatedConnection lent = connection;
    if (lent != null) {
      lent.giveBack(this);
    }
  }
}
