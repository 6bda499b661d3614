package io.reactorrdma.channel.internal.transport;

import io.netty.channel.Channel;
import io.reactorrdma.internal.FailOnThrow;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * Also closes the connection whose handler meets an Error, which would otherwise stay open and
 * silent. Owned by the channel's event loop.
 */
final class CloseOnThrow<T> extends FailOnThrow<T> {
  private final Channel channel;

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
  public void onError(Throwable error) {
    signal(() -> super.onError(error));
    if (error instanceof Error) {
      channel.close();
    }
  }

  @Override
  public void onComplete() {
    signal(super::onComplete);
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
