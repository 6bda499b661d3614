package io.reactorrdma.channel.internal.transport;

import io.netty.channel.Channel;
import io.reactorrdma.internal.FailOnThrow;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * Also closes the connection whose handler meets an Error, which would otherwise stay open and
 * silent. An end that comes from inside {@code onNext} waits until that has returned. Owned by the
 * channel's event loop.
 */
final class CloseOnThrow<T> extends FailOnThrow<T> {
  private final Channel channel;
  private @Nullable Runnable heldEnd;
  private boolean delivering;

  CloseOnThrow(CoreSubscriber<? super T> actual, Channel channel) {
    super(actual);
    this.channel = channel;
  }

  @Override
  protected void onThrow(Throwable thrown) {
    channel.close();
    Operators.onErrorDropped(thrown, currentContext());
  }

  @Override
  public void onNext(T value) {
    delivering = true;
    try {
      super.onNext(value);
    } finally {
      delivering = false;
      Runnable end = heldEnd;
      if (end != null) {
        heldEnd = null;
        signal(end);
      }
    }
  }

  @Override
  public void onError(Throwable error) {
    signal(
        () -> {
          super.onError(error);
          if (error instanceof Error) {
            channel.close();
          }
        });
  }

  @Override
  public void onComplete() {
    signal(super::onComplete);
  }

  private void signal(Runnable end) {
    if (delivering) {
      heldEnd = end;
      return;
    }
    try {
      end.run();
    } catch (Throwable thrown) {
      channel.close();
      throw thrown;
    }
  }
}
