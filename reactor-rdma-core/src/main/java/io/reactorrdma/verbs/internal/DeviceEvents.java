package io.reactorrdma.verbs.internal;

import io.netty.util.concurrent.GlobalEventExecutor;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.verbs.DeviceEvent;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Publishes a provider's device events. Thread-safe. */
public final class DeviceEvents {
  private static final int BUFFERED = 256;

  /** Made for the first subscriber, so that a program that has no use for Reactor loads none. */
  private volatile Sinks.@Nullable Many<DeviceEvent> sink;

  private final Counters counters;

  public DeviceEvents(Counters counters) {
    this.counters = counters;
  }

  private synchronized Flux<DeviceEvent> events() {
    if (sink == null) {
      sink = Sinks.unsafe().many().multicast().directBestEffort();
    }
    return sink.asFlux();
  }

  /** Control thread: completes the present subscribers, as the provider is stopping. */
  public synchronized void end() {
    Sinks.Many<DeviceEvent> old = sink;
    sink = null;
    if (old != null && old.currentSubscriberCount() > 0) {
      GlobalEventExecutor.INSTANCE.execute(old::tryEmitComplete);
    } else if (old != null) {
      old.tryEmitComplete();
    }
  }

  public void publish(DeviceEvent event) {
    counters.mine().add(event.type());
    Sinks.Many<DeviceEvent> current = sink;
    if (current != null && current.currentSubscriberCount() > 0) {
      // One thread, for the order; not the control thread, since an overflow runs discard hooks.
      GlobalEventExecutor.INSTANCE.execute(() -> current.tryEmitNext(event));
    }
  }

  /** Each subscriber has a buffer and a worker, so that a slow one holds up no other. */
  public Flux<DeviceEvent> asFlux() {
    return Flux.defer(this::events)
        .onBackpressureBuffer(BUFFERED)
        .publishOn(LibrarySchedulers.PARALLEL, 1);
  }
}
