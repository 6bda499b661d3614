package io.reactorrdma.metrics.internal;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** Times commands, with a timer for each set of tags that has occurred. Thread-safe. */
public final class CommandTimers implements CommandProbe {
  private record Key(Subject subject, Outcome outcome) {}

  private final MeterRegistry registry;
  private final Clock clock;
  private final Meters meter;
  private final Map<Key, Timer> timers = new ConcurrentHashMap<>();

  /** Creates a probe whose timers have this meter's name. Each is registered at its first use. */
  public CommandTimers(MeterRegistry registry, Meters meter) {
    this.registry = requireNonNull(registry, "registry");
    this.clock = registry.config().clock();
    this.meter = meter;
  }

  @Override
  public Sample start(Subject atStart, ContextView context, @Nullable Map<String, String> headers) {
    long startNs = clock.monotonicTime();
    return (subject, outcome, error) -> {
      long tookNs = clock.monotonicTime() - startNs;
      timer(new Key(subject, outcome)).record(tookNs, TimeUnit.NANOSECONDS);
    };
  }

  private Timer timer(Key key) {
    Timer timer = timers.get(key);
    if (timer == null) {
      timer =
          Timer.builder(meter.id())
              .description(meter.description())
              .tag("command", key.subject.command())
              .tag("service", key.subject.operation().service())
              .tag("method", key.subject.operation().method())
              .tag("transport", key.subject.transportTag())
              .tag("outcome", Meters.tag(key.outcome))
              .register(registry);
      timers.put(key, timer);
    }
    return timer;
  }
}
