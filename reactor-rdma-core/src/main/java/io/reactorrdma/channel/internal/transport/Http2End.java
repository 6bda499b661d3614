package io.reactorrdma.channel.internal.transport;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import java.util.concurrent.TimeUnit;

/**
 * Ends a client's HTTP/2 connection as a server's graceful stop would, so that its owner makes
 * another. It needs Netty's HTTP/2 codec on the class path.
 */
final class Http2End {
  /** Longer than a TLS handshake may take, after which the codec is in the pipeline or never. */
  private static final int LONGEST_NEGOTIATION_SECONDS = 30;

  private Http2End() {}

  /** Call it on the channel's event loop. It leaves a channel without HTTP/2 as it is. */
  static void begin(Channel channel) {
    begin(channel, LONGEST_NEGOTIATION_SECONDS);
  }

  private static void begin(Channel channel, int secondsLeft) {
    Http2ConnectionHandler http2 = channel.pipeline().get(Http2ConnectionHandler.class);
    if (!channel.isActive() || (http2 != null && http2.connection().goAwayReceived())) {
      return;
    }
    if (http2 == null || !http2.decoder().prefaceReceived()) {
      if (secondsLeft > 0) {
        channel.eventLoop().schedule(() -> begin(channel, secondsLeft - 1), 1, TimeUnit.SECONDS);
      }
      return;
    }
    try {
      http2
          .connection()
          .goAwayReceived(Integer.MAX_VALUE, Http2Error.NO_ERROR.code(), Unpooled.EMPTY_BUFFER);
    } catch (Http2Exception e) {
      channel.pipeline().fireExceptionCaught(e);
    }
    // The close waits for the streams that are running. It comes later, since a caller who was
    // lent the connection before the GOAWAY has yet to open its stream.
    http2.gracefulShutdownTimeoutMillis(-1);
    channel.eventLoop().schedule(() -> channel.close(), 1, TimeUnit.SECONDS);
  }
}
