package io.reactorrdma.connection.internal.polling;

import static java.util.Objects.requireNonNull;

import io.netty.channel.IoHandlerContext;
import org.jspecify.annotations.Nullable;

/** A loop's context, but never allowing the handler to block. Owned by that loop. */
final class NonBlockingContext implements IoHandlerContext {
  private @Nullable IoHandlerContext context;

  NonBlockingContext at(IoHandlerContext context) {
    this.context = context;
    return this;
  }

  @Override
  public boolean canBlock() {
    return false;
  }

  @Override
  public long delayNanos(long currentTimeNanos) {
    return requireNonNull(context).delayNanos(currentTimeNanos);
  }

  @Override
  public long deadlineNanos() {
    return requireNonNull(context).deadlineNanos();
  }
}
