package io.reactorrdma.spring.internal.settings;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;

/**
 * The options of one server's or client's transport.
 *
 * @param prefix that of its properties
 * @param mode the one that was asked for, or TCP if its part is off
 * @param fallbackAfter null for the library's default
 */
public record Transport(
    String prefix, RdmaSettings settings, TransportMode mode, @Nullable Duration fallbackAfter) {
  // How much of the pinned budget may be spent by the parts that open connections in bursts. A
  // request that has been accepted often needs a connection to another service, so clients get more
  // than servers. The rest is for Redis and the other clients that have few connections.
  public static final int SERVER_BUDGET_PERCENT = 70;
  public static final int WEBCLIENT_BUDGET_PERCENT = 85;

  /** Properties that choose a transport. Each record declares them, so that Boot documents them. */
  public interface Choice {
    TransportMode mode();

    default @Nullable Duration fallbackAfter() {
      return null;
    }
  }

  public static Transport of(Part part, String prefix, Choice choice, ApplicationContext context) {
    return new Transport(
        prefix,
        context.getBean(RdmaSettings.class),
        part.allow(choice.mode(), context.getEnvironment()),
        choice.fallbackAfter());
  }

  /** Returns the settings, as the argument of a builder's {@code settings} method. */
  public UnaryOperator<RdmaSettings> replacingDefaults() {
    return defaults -> settings;
  }

  /** Gives a client the mode and the wait, and returns it ready for its other properties. */
  public <T> PropertyApplier<T> applyTo(
      T client, BiFunction<T, TransportMode, T> setMode, BiFunction<T, Duration, T> setWait) {
    return new PropertyApplier<>(prefix, setMode.apply(client, mode))
        .set("fallback-after", fallbackAfter, setWait);
  }
}
