package io.reactorrdma.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.util.concurrent.Future;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.server.resp.internal.ClientChannel;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.FutureMono;
import reactor.netty.channel.ChannelOperations;

/**
 * The connections that one bound server has accepted, and how a stop drains them. Thread-safe; each
 * is drained on its own event loop.
 *
 * <p>A byte stream does not show where a request ends, so a plain handler is left to end by itself.
 * At the timeout the connection is reset, so that neither end takes a part for the whole.
 */
final class OpenConnections {
  private static final Logger log = LoggerFactory.getLogger(RdmaServer.class);

  /** A client may have finished its handshake, and sent a request, before the server has. */
  private static final long HANDSHAKE_MS = 250;

  private final Set<Channel> channels = ConcurrentHashMap.newKeySet();

  /** The timeout of the stop, or -1 before that. */
  private volatile long timeoutNs = -1;

  void add(Channel channel) {
    channels.add(channel);
    channel.closeFuture().addListener(closed -> channels.remove(channel));
    if (timeoutNs >= 0) {
      drainLater(channel);
    }
  }

  /** Starts to drain them, and returns what completes when all have closed. */
  Mono<Void> drain(long timeoutNs) {
    this.timeoutNs = timeoutNs;
    channels.forEach(this::drainLater);
    return Flux.fromIterable(channels)
        .flatMap(each -> FutureMono.from(each.closeFuture()), Integer.MAX_VALUE)
        .then();
  }

  /** Later, because a new channel is still being registered. */
  private void drainLater(Channel channel) {
    Loops.offer(channel.eventLoop(), () -> startDrain(channel));
  }

  private void startDrain(Channel channel) {
    if (channel.isOpen()) {
      long allowedNs = timeoutNs;
      after(allowedNs, channel, () -> cutOff(channel, allowedNs));
      if (ChannelOperations.get(channel) == null) {
        after(MILLISECONDS.toNanos(HANDSHAKE_MS), channel, () -> tellHandler(channel));
      } else {
        tellHandler(channel);
      }
    }
  }

  private static void after(long delayNs, Channel channel, Runnable step) {
    Future<?> timer = channel.eventLoop().schedule(step, delayNs, NANOSECONDS);
    channel.closeFuture().addListener(closed -> timer.cancel(false));
  }

  private static void tellHandler(Channel channel) {
    ClientChannel resp = channel.pipeline().get(ClientChannel.class);
    if (resp != null) {
      resp.closeGracefully();
    } else if (ChannelOperations.get(channel) == null) {
      channel.close();
    }
  }

  private static void cutOff(Channel channel, long timeoutNs) {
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
      if (channel.pipeline().get(ClientChannel.class) == null
          && ChannelOperations.get(channel) instanceof ServerOperations handled) {
        handled.failInput(new IOException("The connection is closed, since it " + reason));
      }
    } finally {
      front.close();
    }
  }
}
