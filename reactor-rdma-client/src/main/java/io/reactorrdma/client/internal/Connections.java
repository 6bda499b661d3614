package io.reactorrdma.client.internal;

import io.netty.channel.Channel;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslHandler;

/** The check that a pool makes before it lends a connection. */
public final class Connections {
  private Connections() {}

  /**
   * Tells whether nothing shows that a connection has ended. A channel stays active for a while
   * after its end is known, as when TLS is saying goodbye. Call it on the channel's event loop.
   */
  public static boolean isUsable(Channel channel) {
    SslHandler tls = channel.pipeline().get(SslHandler.class);
    return channel.isActive()
        && !(channel instanceof DuplexChannel duplex && duplex.isOutputShutdown())
        && (tls == null || !tls.sslCloseFuture().isDone());
  }
}
