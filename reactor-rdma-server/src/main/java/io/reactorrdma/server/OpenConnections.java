package io.reactorrdma.server;

import io.netty.channel.Channel;
import io.reactorrdma.internal.loop.Loops;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.FutureMono;

/** The connections that one bound server has accepted, on all its listeners. Thread-safe. */
final class OpenConnections {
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

  /** Starts to {@linkplain Drain drain} them, and returns what completes when all have closed. */
  Mono<Void> drain(long timeoutNs) {
    this.timeoutNs = timeoutNs;
    channels.forEach(this::drainLater);
    return Flux.fromIterable(channels)
        .flatMap(each -> FutureMono.from(each.closeFuture()), Integer.MAX_VALUE)
        .then();
  }

  /** Later, because a new channel is still being registered. */
  private void drainLater(Channel channel) {
    Loops.offer(channel.eventLoop(), () -> Drain.start(channel, timeoutNs));
  }
}
