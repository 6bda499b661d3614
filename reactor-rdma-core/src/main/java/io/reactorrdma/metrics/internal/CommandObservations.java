package io.reactorrdma.metrics.internal;

import static java.util.Objects.requireNonNull;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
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
  private static final String KEY = "micrometer.observation";

  private final ObservationRegistry registry;
  private final String name;

  /** Creates a probe whose observations have this name. */
  public CommandObservations(ObservationRegistry registry, String name) {
    this.registry = requireNonNull(registry, "registry");
    this.name = name;
  }

  @Override
  public Sample start(Subject subject, ContextView context) {
    Observation observation = tagged(Observation.createNotStarted(name, registry), subject);
    if (context.getOrDefault(KEY, (Object) null) instanceof Observation parent) {
      observation.parentObservation(parent);
    }
    return new Observed(observation.start());
  }

  private static Observation tagged(Observation observation, Subject subject) {
    return observation
        .contextualName(subject.command())
        .lowCardinalityKeyValue("command", subject.command())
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
