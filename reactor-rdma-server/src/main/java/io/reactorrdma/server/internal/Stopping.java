package io.reactorrdma.server.internal;

import io.netty.util.AttributeKey;

/** How a handler that knows its protocol takes part in a server's graceful stop. */
public final class Stopping {
  /** Set on a channel: answers the requests that have started, and then closes it. */
  public static final AttributeKey<Runnable> ACTION =
      AttributeKey.valueOf(Stopping.class, "ACTION");

  private Stopping() {}
}
