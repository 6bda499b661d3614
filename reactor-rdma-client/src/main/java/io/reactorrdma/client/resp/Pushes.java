package io.reactorrdma.client.resp;

import io.reactorrdma.internal.Resubscription;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/** The RESP3 pushes that arrive on the connection for commands. Thread-safe. */
final class Pushes implements SharedConnection.Listener {
  private final List<FluxSink<RespValue>> sinks = new CopyOnWriteArrayList<>();
  private volatile boolean disposed;

  Flux<RespValue> flux(int capacity) {
    AtomicBoolean subscribedBefore = new AtomicBoolean();
    return Multicast.bounded(
        capacity,
        sink -> {
          if (subscribedBefore.getAndSet(true) && disposed) {
            // An error, because repeat() would answer a completion with another subscription.
            Resubscription.afterPause(() -> sink.error(WaitingLine.disposedError()));
            return;
          }
          sinks.add(sink);
          sink.onDispose(() -> sinks.remove(sink));
          if (disposed) {
            Resubscription.afterPause(sink::complete);
          }
        });
  }

  @Override
  public boolean consume(RespValue value) {
    if (!(value.plain() instanceof RespValue.Push)) {
      return false;
    }
    for (FluxSink<RespValue> sink : List.copyOf(sinks)) {
      if (!Multicast.guarded(() -> sink.next(value))) {
        sinks.remove(sink);
      }
    }
    return true;
  }

  /** The subscribers fail, since they would otherwise miss a push unawares. */
  @Override
  public boolean consumeOversized(RespValue head, RespProtocolException error) {
    if (head instanceof RespValue.Push) {
      sinks.forEach(sink -> Multicast.guarded(() -> sink.error(error)));
    }
    return head instanceof RespValue.Push;
  }

  void dispose() {
    disposed = true;
    sinks.forEach(sink -> Multicast.guarded(sink::complete));
  }
}
