package io.reactorrdma.grpc;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import java.util.concurrent.TimeUnit;

/** Ends a client's connection as a server's graceful stop would, so that gRPC makes another. */
final class GracefulEnd {
  private static final long NEGOTIATION_CHECK_MS = 200;

  private GracefulEnd() {}

  /** Call it on the channel's event loop. */
  static void begin(Channel channel) {
    Http2ConnectionHandler http2 = channel.pipeline().get(Http2ConnectionHandler.class);
    if (!channel.isActive() || (http2 != null && http2.connection().goAwayReceived())) {
      return;
    }
    if (http2 == null || !http2.decoder().prefaceReceived()) {
      channel
          .eventLoop()
          .schedule(() -> begin(channel), NEGOTIATION_CHECK_MS, TimeUnit.MILLISECONDS);
      return;
    }
    try {
      // A close alone would turn away the calls that gRPC has queued. After a GOAWAY it starts
      // them.
      http2
          .connection()
          .goAwayReceived(Integer.MAX_VALUE, Http2Error.NO_ERROR.code(), Unpooled.EMPTY_BUFFER);
    } catch (Http2Exception e) {
      channel.pipeline().fireExceptionCaught(e);
    }
    channel.close(); // gRPC's handler waits for the calls that are running.
  }
}
