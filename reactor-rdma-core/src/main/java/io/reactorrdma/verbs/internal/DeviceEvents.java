package io.reactorrdma.verbs.internal;

import io.netty.util.concurrent.GlobalEventExecutor;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.verbs.DeviceEvent;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Publishes a provider's device events. Thread-safe. */
public final class DeviceEvents {
  private static final int BUFFERED = 256;

  private volatile Sinks.Many<DeviceEvent> sink = newSink();
  private final Counters counters;

  public DeviceEvents(Counters counters) {
    this.counters = counters;
  }

  private static Sinks.Many<DeviceEvent> newSink() {
    return Sinks.unsafe().many().multicast().directBestEffort();
  }

  /** Control thread: completes the present subscribers, as the provider is stopping. */
  public void end() {
    Sinks.Many<DeviceEvent> old = sink;
    sink = newSink();
    if (old.currentSubscriberCount() > 0) {
      GlobalEventExecutor.INSTANCE.execute(old::tryEmitComplete);
    } else {
      old.tryEmitComplete();
    }
  }

  public void publish(DeviceEvent event) {
    counters.mine().add(event.type());
    Sinks.Many<DeviceEvent> current = sink;
    if (current.currentSubscriberCount() > 0) {
      // One thread, for the order; not the control thread, since an overflow runs discard hooks.
      GlobalEventExecutor.INSTANCE.execute(() -> current.tryEmitNext(event));
    }
  }

  /** Each subscriber has a buffer and a worker, so that a slow one holds up no other. */
  public Flux<DeviceEvent> asFlux() {
    return Flux.defer(() -> sink.asFlux())
        .onBackpressureBuffer(BUFFERED)
        .publishOn(LibrarySchedulers.PARALLEL, 1);
  }
}
