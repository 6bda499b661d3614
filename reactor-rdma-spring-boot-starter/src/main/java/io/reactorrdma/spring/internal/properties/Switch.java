package io.reactorrdma.spring.internal.properties;

import io.reactorrdma.channel.TransportMode;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** The properties that turn RDMA on and off. */
public enum Switch {
  /** Off, it overrides all the others. */
  ALL("reactor.rdma"),
  WEBFLUX("reactor.rdma.webflux"),
  WEBCLIENT("reactor.rdma.webclient"),
  REDIS("reactor.rdma.redis");

  private final String prefix;

  Switch(String prefix) {
    this.prefix = prefix;
  }

  public String property() {
    return prefix + ".enabled";
  }

  /**
   * Returns what the part's own properties say, or null if they say nothing. Giving a mode turns a
   * part on.
   */
  @Nullable Boolean position(Environment environment) {
    Binder binder = Binder.get(environment);
    Boolean enabled = binder.bind(property(), Boolean.class).orElse(null);
    if (enabled != null || this == ALL) {
      return enabled;
    } else if (this != WEBFLUX && StringUtils.hasText(environment.getProperty(prefix + ".mode"))) {
      return true;
    } else if (this != WEBCLIENT) {
      return null;
    }
    return binder.bind(prefix + ".groups", String[].class).isBound()
        ? Boolean.TRUE
        : WEBFLUX.position(environment);
  }

  public boolean isOn(Environment environment) {
    return !Boolean.FALSE.equals(ALL.position(environment))
        && (this == ALL || Boolean.TRUE.equals(position(environment)));
  }

  /** Returns the mode that was asked for, or TCP if the part is off. */
  public TransportMode apply(TransportMode mode, Environment environment) {
    return isOn(environment) ? mode : TransportMode.TCP;
  }
}
