package io.reactorrdma.server;

import io.netty.channel.Channel;
import io.reactorrdma.verbs.internal.Loops;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.FutureMono;

/** The connections that one bound server has accepted, on all its listeners. Thread-safe. */
final class OpenConnections {
  private final Set<Channel> channels = ConcurrentHashMap.newKeySet();
  private volatile boolean stopping;

  void add(Channel channel) {
    channels.add(channel);
    channel.closeFuture().addListener(closed -> channels.remove(channel));
    if (stopping) {
      // Later, because it is still being registered.
      Loops.offer(channel.eventLoop(), channel::close);
    }
  }

  /** Starts to {@linkplain Drain drain} them, and returns what completes when all have closed. */
  Mono<Void> drain(long timeoutNs) {
    stopping = true;
    channels.forEach(each -> Loops.offer(each.eventLoop(), () -> Drain.start(each, timeoutNs)));
    return Flux.fromIterable(channels)
        .flatMap(each -> FutureMono.from(each.closeFuture()), Integer.MAX_VALUE)
        .then();
  }
}
