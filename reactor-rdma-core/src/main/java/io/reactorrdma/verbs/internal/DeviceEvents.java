package io.reactorrdma.verbs.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.verbs.DeviceEvent;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Publishes a provider's device events. Thread-safe. */
public final class DeviceEvents {
  private static final int BUFFERED = 256;

  private volatile Sinks.Many<DeviceEvent> sink = newSink();
  private final Supplier<EventLoop> control;
  private final Counters counters;

  public DeviceEvents(Supplier<EventLoop> control, Counters counters) {
    this.counters = counters;
    this.control = control;
  }

  private static Sinks.Many<DeviceEvent> newSink() {
    return Sinks.unsafe().many().multicast().directBestEffort();
  }

  /** Control thread: completes the present subscribers, as the provider is stopping. */
  public void end() {
    Sinks.Many<DeviceEvent> old = sink;
    sink = newSink();
    old.tryEmitComplete();
  }

  public void publish(DeviceEvent event) {
    counters.mine().add(event.type());
    Loops.run(control.get(), () -> sink.tryEmitNext(event));
  }

  /** Subscribers are kept off the control thread, which connections are waiting for. */
  public Flux<DeviceEvent> asFlux() {
    return Flux.defer(() -> sink.asFlux())
        .onBackpressureBuffer(BUFFERED)
        .publishOn(LibrarySchedulers.PARALLEL, 1);
  }
}
