package io.reactorrdma.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.server.internal.Stopping;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.netty.channel.ChannelOperations;

/**
 * Brings one connection of a stopping server to its end. Owned by the channel's event loop.
 *
 * <p>A byte stream does not show where a request ends. So a plain handler's input is ended once the
 * peer is quiet, or when half of the time is gone, which leaves the rest for answering.
 */
final class Drain extends ChannelInboundHandlerAdapter {
  private static final Logger log = LoggerFactory.getLogger(RdmaServer.class);
  private static final long QUIET_NS = MILLISECONDS.toNanos(250);

  private final Channel channel;
  private final long timeoutNs;
  private final long startNs = System.nanoTime();
  private boolean quiet;

  private Drain(Channel channel, long timeoutNs) {
    this.channel = channel;
    this.timeoutNs = timeoutNs;
  }

  static void start(Channel channel, long timeoutNs) {
    if (channel.isOpen()) {
      Drain drain = new Drain(channel, timeoutNs);
      channel.pipeline().addFirst(drain);
      Future<?> deadline = channel.eventLoop().schedule(drain::cutOff, timeoutNs, NANOSECONDS);
      channel.closeFuture().addListener(closed -> deadline.cancel(false));
      drain.look();
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    quiet = false;
    context.fireChannelRead(message);
  }

  private void look() {
    if (!channel.isOpen()) {
      return;
    }
    Runnable action = channel.attr(Stopping.ACTION).get();
    long untilHalfNs = timeoutNs / 2 - (System.nanoTime() - startNs);
    ChannelOperations<?, ?> operations = ChannelOperations.get(channel);
    if (action != null) {
      action.run();
    } else if (!quiet && untilHalfNs > 0) {
      // While a handler holds its input back, silence says nothing about the peer.
      quiet = operations == null || channel.config().isAutoRead();
      channel.eventLoop().schedule(this::look, Math.min(QUIET_NS, untilHalfNs), NANOSECONDS);
    } else if (operations instanceof ServerOperations handled) {
      handled.endInput();
      // Closing a socket that has unread input resets it, which can cost the peer its replies.
      channel.config().setAutoRead(true);
    } else {
      channel.close();
    }
  }

  private void cutOff() {
    log.warn(
        "Closing the connection from {}, which had not finished {} ms after the server stopped",
        channel.remoteAddress(),
        NANOSECONDS.toMillis(timeoutNs));
    if (channel instanceof RdmaSocketChannel) {
      channel.config().setOption(ChannelOption.SO_LINGER, 0);
    }
    // From the front of the pipeline, since TLS would wait to say goodbye.
    ChannelHandlerContext front = channel.pipeline().context(this);
    if (front != null) {
      front.close();
    }
  }
}
