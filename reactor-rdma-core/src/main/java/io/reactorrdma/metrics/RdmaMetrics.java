package io.reactorrdma.metrics;

import static io.reactorrdma.metrics.internal.Meters.tag;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.channel.internal.move.Move;
import io.reactorrdma.channel.internal.transport.TcpConnections;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.metrics.internal.Meters;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.lang.ref.WeakReference;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The meters of the transport, for the whole process: {@code new RdmaMetrics().bindTo(registry)}.
 * They are read from totals that are kept anyway, so binding them slows no connection, and they
 * count from the start of the process. Immutable.
 */
public final class RdmaMetrics implements MeterBinder {
  /** Creates the binder. It loads no native library and opens no device. */
  public RdmaMetrics() {}

  /**
   * Registers every meter of the transport. It may be called from any thread, and for several
   * registries. The meters are read on the registry's threads, and never wait for an event loop.
   */
  @Override
  public void bindTo(MeterRegistry registry) {
    Scope process = new Scope(registry, Tags.empty());
    bind(process.with("transport", tag(TransportKind.RDMA)), RdmaProvider.disni());
    bind(process.with("transport", tag(TransportKind.SHARED_MEMORY)), RdmaProvider.shm());

    bindCards(new WeakReference<>(registry));

    Scope tcp = process.with("transport", tag(TransportKind.TCP));
    tcp.counter(Meters.CONNECTIONS_OPENED, TcpConnections::opened);
    tcp.gauge(Meters.CONNECTIONS_ACTIVE, null, TcpConnections::active);
    for (Fallback fallback : Fallback.values()) {
      process
          .with("side", fallback.side())
          .with("reason", fallback.reason())
          .counter(Meters.FALLBACKS, fallback::count);
    }
    for (Move move : Move.values()) {
      process
          .with("to", move.to())
          .with("reason", move.reason())
          .counter(Meters.MOVES, move::count);
    }

    process.with("ended", "spin").counter(Meters.LOOP_WAITS, Counters.LOOPS, Count.SPINS);
    process.with("ended", "sleep").counter(Meters.LOOP_WAITS, Counters.LOOPS, Count.SLEEPS);
    process.seconds(Meters.LOOP_SPIN_TIME, Counters.LOOPS, Count.SPIN_NS);
  }

  private static void bind(Scope scope, RdmaProvider provider) {
    ResourceTracker tracker = ((VerbsProvider) provider).tracker();
    Counters counts = tracker.counters();
    scope.counter(Meters.CONNECTIONS_OPENED, counts, Count.CONNECTIONS_OPENED);
    scope.gauge(Meters.CONNECTIONS_ACTIVE, null, () -> activeConnections(counts));
    scope.counter(Meters.QUEUE_PAIRS_OPENED, counts, Count.QUEUE_PAIRS_CREATED);
    scope.gauge(
        Meters.QUEUE_PAIRS_ACTIVE,
        null,
        () -> tracker.snapshot().getOrDefault(ResourceTracker.Kind.QUEUE_PAIR, 0));
    scope.counter(Meters.HANDSHAKE_ERRORS, counts, Count.HANDSHAKE_ERRORS);
    scope.with("direction", "sent").counter(Meters.BYTES, counts, Count.BYTES_SENT);
    scope.with("direction", "received").counter(Meters.BYTES, counts, Count.BYTES_RECEIVED);
    scope.with("direction", "sent").counter(Meters.BYTES_COPIED, counts, Count.BYTES_COPIED_OUT);
    scope.with("direction", "received").counter(Meters.BYTES_COPIED, counts, Count.BYTES_COPIED_IN);
    scope.with("queue", "send").counter(Meters.WORK_REQUESTS, counts, Count.SENDS);
    scope.with("queue", "receive").counter(Meters.WORK_REQUESTS, counts, Count.RECEIVES);
    scope.counter(Meters.CREDIT_STALLS, counts, Count.CREDIT_STALLS);
    scope.seconds(Meters.CREDIT_STALL_TIME, counts, Count.CREDIT_STALL_NS);
    scope.counter(Meters.POOL_WAITS, counts, Count.POOL_WAITS);
    scope.gauge(Meters.PINNED, BaseUnits.BYTES, tracker::pinnedBytes);
    for (CompletionStatus status : CompletionStatus.values()) {
      scope.with("status", tag(status)).counter(Meters.COMPLETIONS, () -> counts.total(status));
    }
    for (DeviceEvent.Type type : DeviceEvent.Type.values()) {
      scope.with("type", tag(type)).counter(Meters.DEVICE_EVENTS, () -> counts.total(type));
    }
  }

  /** A card gets its meters when it is first used, unless the registry has gone by then. */
  private static void bindCards(WeakReference<MeterRegistry> reference) {
    Counters all = ((VerbsProvider) RdmaProvider.disni()).tracker().counters();
    all.watchCards(
        (device, counts) -> {
          MeterRegistry registry = reference.get();
          if (registry == null || registry.isClosed()) {
            return false;
          }
          Scope card = new Scope(registry, Tags.of("card", device));
          card.with("direction", "sent").counter(Meters.CARD_BYTES, counts, Count.BYTES_SENT);
          card.with("direction", "received")
              .counter(Meters.CARD_BYTES, counts, Count.BYTES_RECEIVED);
          card.counter(Meters.CARD_FAILURES, counts, Count.FAILURES);
          return true;
        });
  }

  private static long activeConnections(Counters counts) {
    // In this order, so that one that opens and closes in between cannot make it negative.
    long closed = counts.total(Count.CONNECTIONS_CLOSED);
    return counts.total(Count.CONNECTIONS_OPENED) - closed;
  }

  /** Registers meters that share some tags. */
  private record Scope(MeterRegistry registry, Tags tags) {
    Scope with(String key, String value) {
      return new Scope(registry, tags.and(key, value));
    }

    void counter(Meters meter, Counters counts, Count count) {
      counter(meter, () -> counts.total(count));
    }

    // Micrometer holds a counter's object weakly and its function strongly, hence the constant.

    void counter(Meters meter, LongSupplier total) {
      FunctionCounter.builder(meter.id(), meter, unused -> (double) total.getAsLong())
          .description(meter.description())
          .tags(tags)
          .register(registry);
    }

    void seconds(Meters meter, Counters counts, Count nanoseconds) {
      FunctionCounter.builder(meter.id(), meter, unused -> counts.total(nanoseconds) / 1e9)
          .description(meter.description())
          .baseUnit("seconds")
          .tags(tags)
          .register(registry);
    }

    void gauge(Meters meter, @Nullable String unit, LongSupplier value) {
      Gauge.builder(meter.id(), value::getAsLong)
          .description(meter.description())
          .baseUnit(unit)
          .tags(tags)
          .register(registry);
    }
  }
}
