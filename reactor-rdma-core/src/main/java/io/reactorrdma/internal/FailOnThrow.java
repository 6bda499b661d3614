package io.reactorrdma.internal;

import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Fails a subscription whose operators meet an Error. Reactor throws an Error instead of signalling
 * it, so the subscriber would only fall silent. Owned by whichever thread signals.
 */
public class FailOnThrow<T> implements CoreSubscriber<T> {
  private final CoreSubscriber<? super T> actual;
  private Subscription subscription = Operators.emptySubscription();

  public FailOnThrow(CoreSubscriber<? super T> actual) {
    this.actual = actual;
  }

  /** Called after the source has been cancelled, and before the subscriber gets the error. */
  protected void onThrow(Throwable thrown) {}

  @Override
  public final Context currentContext() {
    return actual.currentContext();
  }

  @Override
  public final void onSubscribe(Subscription subscription) {
    this.subscription = subscription;
    actual.onSubscribe(subscription);
  }

  @Override
  public void onNext(T value) {
    try {
      actual.onNext(value);
    } catch (Throwable thrown) {
      // The cancel makes the source release the buffers that are still queued.
      subscription.cancel();
      onThrow(thrown);
      actual.onError(thrown);
    }
  }

  @Override
  public void onError(Throwable error) {
    actual.onError(error);
  }

  @Override
  public void onComplete() {
    actual.onComplete();
  }
}
