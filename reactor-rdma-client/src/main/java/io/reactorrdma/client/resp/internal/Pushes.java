package io.reactorrdma.client.resp.internal;

import io.reactorrdma.internal.Resubscription;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/** The RESP3 pushes that arrive among the replies. Thread-safe. */
public final class Pushes {
  private final List<FluxSink<RespValue>> sinks = new CopyOnWriteArrayList<>();
  private final int capacity;
  private volatile boolean disposed;

  public Pushes(int capacity) {
    this.capacity = capacity;
  }

  public Flux<RespValue> flux() {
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

  /**
   * Takes a push, or returns false. One that was too large fails the subscribers, since they would
   * otherwise miss it unawares.
   */
  public boolean consume(RespValue value, @Nullable RespProtocolException tooLarge) {
    if (!(value.plain() instanceof RespValue.Push)) {
      return false;
    }
    for (FluxSink<RespValue> sink : List.copyOf(sinks)) {
      if (!Multicast.guarded(
          tooLarge == null ? () -> sink.next(value) : () -> sink.error(tooLarge))) {
        sinks.remove(sink);
      }
    }
    return true;
  }

  public void dispose() {
    disposed = true;
    sinks.forEach(sink -> Multicast.guarded(sink::complete));
  }
}
