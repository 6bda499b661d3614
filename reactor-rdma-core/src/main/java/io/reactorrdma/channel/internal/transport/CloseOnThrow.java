package io.reactorrdma.channel.internal.transport;

import io.netty.channel.Channel;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Closes a connection whose handler meets an Error. Reactor's operators throw an Error instead of
 * signalling it, so the handler's publisher would never end, and the connection would stay open and
 * silent. Owned by the channel's event loop.
 */
final class CloseOnThrow<T> implements CoreSubscriber<T> {
  private final CoreSubscriber<? super T> actual;
  private final Channel channel;
  private Subscription subscription = Operators.emptySubscription();

  CloseOnThrow(CoreSubscriber<? super T> actual, Channel channel) {
    this.actual = actual;
    this.channel = channel;
  }

  @Override
  public Context currentContext() {
    return actual.currentContext();
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    this.subscription = subscription;
    actual.onSubscribe(subscription);
  }

  @Override
  public void onNext(T value) {
    try {
      actual.onNext(value);
    } catch (Throwable thrown) {
      // The cancel makes Reactor Netty release the buffers that are still queued.
      subscription.cancel();
      channel.close();
      Operators.onErrorDropped(thrown, currentContext());
      actual.onError(thrown);
    }
  }

  @Override
  public void onError(Throwable error) {
    signal(() -> actual.onError(error));
    if (error instanceof Error) {
      channel.close();
    }
  }

  @Override
  public void onComplete() {
    signal(actual::onComplete);
  }

  private void signal(Runnable end) {
    try {
      end.run();
    } catch (Throwable thrown) {
      channel.close();
      throw thrown;
    }
  }
}
