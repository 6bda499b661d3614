package io.reactorrdma.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.util.concurrent.Future;
import io.reactorrdma.server.internal.Stopping;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.netty.channel.ChannelOperations;

/**
 * Brings one connection of a stopping server to its end. Owned by the channel's event loop.
 *
 * <p>A byte stream does not show where a request ends, so a plain handler is left to end by itself.
 * At the timeout the connection is reset, so that neither end takes a part for the whole.
 */
final class Drain {
  private static final Logger log = LoggerFactory.getLogger(RdmaServer.class);

  /** A client may have finished its handshake, and sent a request, before the server has. */
  private static final long HANDSHAKE_MS = 250;

  private final Channel channel;
  private final long timeoutNs;

  private Drain(Channel channel, long timeoutNs) {
    this.channel = channel;
    this.timeoutNs = timeoutNs;
  }

  static void start(Channel channel, long timeoutNs) {
    if (channel.isOpen()) {
      Drain drain = new Drain(channel, timeoutNs);
      drain.after(timeoutNs, drain::cutOff);
      if (ChannelOperations.get(channel) == null) {
        drain.after(MILLISECONDS.toNanos(HANDSHAKE_MS), drain::tellHandler);
      } else {
        drain.tellHandler();
      }
    }
  }

  private void after(long delayNs, Runnable step) {
    Future<?> timer = channel.eventLoop().schedule(step, delayNs, NANOSECONDS);
    channel.closeFuture().addListener(closed -> timer.cancel(false));
  }

  private void tellHandler() {
    Runnable action = channel.attr(Stopping.ACTION).get();
    if (action != null) {
      action.run();
    } else if (ChannelOperations.get(channel) == null) {
      channel.close();
    }
  }

  private void cutOff() {
    String reason =
        "had not finished %d ms after the server stopped"
            .formatted(NANOSECONDS.toMillis(timeoutNs));
    log.warn("Closing the connection from {}, which {}", channel.remoteAddress(), reason);
    if (channel.isOpen()) {
      channel.config().setOption(ChannelOption.SO_LINGER, 0);
    }
    // From the front of the pipeline, since TLS would say goodbye as at an orderly end.
    channel.pipeline().addFirst(new ChannelInboundHandlerAdapter());
    ChannelHandlerContext front = channel.pipeline().firstContext();
    try {
      if (channel.attr(Stopping.ACTION).get() == null
          && ChannelOperations.get(channel) instanceof ServerOperations handled) {
        handled.failInput(new IOException("The connection is closed, since it " + reason));
      }
    } finally {
      front.close();
    }
  }
}
