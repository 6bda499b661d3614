package io.reactorrdma.verbs.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.verbs.DeviceEvent;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Publishes a provider's device events. Thread-safe. */
public final class DeviceEvents {
  private static final int BUFFERED = 256;

  private final Sinks.Many<DeviceEvent> sink = Sinks.unsafe().many().multicast().directBestEffort();
  private final Supplier<EventLoop> control;
  private final Counters counters;

  public DeviceEvents(Supplier<EventLoop> control, Counters counters) {
    this.counters = counters;
    this.control = control;
  }

  public void publish(DeviceEvent event) {
    counters.mine().add(event.type());
    Loops.run(control.get(), () -> sink.tryEmitNext(event));
  }

  /** Subscribers are kept off the control thread, which connections are waiting for. */
  public Flux<DeviceEvent> asFlux() {
    return sink.asFlux().onBackpressureBuffer(BUFFERED).publishOn(Schedulers.parallel(), 1);
  }
}
