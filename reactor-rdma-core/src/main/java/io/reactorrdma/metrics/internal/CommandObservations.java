package io.reactorrdma.metrics.internal;

import static java.util.Objects.requireNonNull;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Makes an observation of each command. Arguments, which may be secret, are left out. Immutable.
 */
public final class CommandObservations implements CommandProbe {
  /** The name of a server's observations. */
  public static final String SERVER = "reactor.rdma.server.command";

  /** The name of a client's observations. */
  public static final String CLIENT = "reactor.rdma.client.command";

  /** Micrometer's key in a Reactor context. The class that declares it needs a further library. */
  public static final String KEY = "micrometer.observation";

  private static final Sample UNOBSERVED = (subject, outcome, error) -> {};

  private final ObservationRegistry registry;
  private final String name;
  private final boolean callsOnly;

  /** Creates a probe whose observations have this name. */
  public CommandObservations(ObservationRegistry registry, String name) {
    this(registry, name, false);
  }

  private CommandObservations(ObservationRegistry registry, String name, boolean callsOnly) {
    this.callsOnly = callsOnly;
    this.registry = requireNonNull(registry, "registry");
    this.name = name;
  }

  /** Creates a probe that leaves out all but service calls. */
  public static CommandProbe ofCalls(ObservationRegistry registry, String name) {
    return new CommandObservations(registry, name, true);
  }

  /** Runs code with the observation of a context, which must have one, as the thread's own. */
  public static <T> @Nullable T within(ContextView context, Supplier<? extends @Nullable T> code) {
    return new Observed(context.get(KEY)).within(code);
  }

  @Override
  public Sample start(Subject subject, ContextView context, @Nullable Map<String, String> headers) {
    if (callsOnly && headers == null) {
      return UNOBSERVED;
    }
    Observation observation =
        tagged(Observation.createNotStarted(name, () -> contextFor(headers), registry), subject);
    if (context.getOrDefault(KEY, (Object) null) instanceof Observation parent) {
      observation.parentObservation(parent);
    }
    return new Observed(observation.start());
  }

  /** Micrometer's tracing handlers know a remote call by the class of its context. */
  private Observation.Context contextFor(@Nullable Map<String, String> headers) {
    if (headers == null) {
      return new Observation.Context();
    } else if (name.equals(SERVER)) {
      ReceiverContext<Map<String, String>> received =
          new ReceiverContext<>((carrier, key) -> headers.get(key), Kind.SERVER);
      received.setCarrier(headers);
      return received;
    }
    SenderContext<Map<String, String>> sent =
        new SenderContext<>((carrier, key, value) -> headers.put(key, value), Kind.CLIENT);
    sent.setCarrier(headers);
    return sent;
  }

  private static Observation tagged(Observation observation, Subject subject) {
    return observation
        .contextualName(subject.spanName())
        .lowCardinalityKeyValue("command", subject.command())
        .lowCardinalityKeyValue("service", subject.operation().service())
        .lowCardinalityKeyValue("method", subject.operation().method())
        .lowCardinalityKeyValue("transport", subject.transportTag());
  }

  private record Observed(Observation observation) implements Sample {
    @Override
    public void stop(Subject subject, Outcome outcome, @Nullable Throwable error) {
      if (error != null) {
        observation.error(error);
      }
      tagged(observation, subject).lowCardinalityKeyValue("outcome", Meters.tag(outcome)).stop();
    }

    @Override
    public <T> @Nullable T within(Supplier<? extends @Nullable T> handler) {
      try (Observation.Scope scope = observation.openScope()) {
        return handler.get();
      }
    }

    @Override
    public Context addTo(Context context) {
      return context.put(KEY, observation);
    }
  }
}
