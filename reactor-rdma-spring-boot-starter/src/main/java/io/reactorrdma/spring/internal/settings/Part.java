package io.reactorrdma.spring.internal.settings;

import io.reactorrdma.channel.TransportMode;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** What the starter can put on RDMA, each with the properties that ask for it. */
public enum Part {
  SERVER(List.of("server.port"), ""),
  CLIENT(List.of("client.host", "client.port", "client.addresses", "client.discovery.service"), ""),
  NAMED_CLIENTS(List.of("clients"), ""),
  WEBFLUX(
      List.of("webflux.enabled"),
      "spring-boot-starter-webflux",
      "org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory"),
  /** If its own properties say nothing, it follows WebFlux. */
  WEBCLIENT(
      List.of("webclient.enabled", "webclient.mode", "webclient.groups"),
      "spring-boot-starter-webclient",
      "org.springframework.http.client.reactive.ClientHttpConnector",
      "reactor.netty.http.client.HttpClient"),
  /** It exists only within {@link #WEBCLIENT}. */
  HTTP_GROUPS(
      List.of("webclient.groups"),
      "spring-boot-starter-webclient",
      "org.springframework.boot.http.client.ReactorHttpClientBuilder"),
  REDIS(
      List.of("redis.enabled", "redis.mode"),
      "spring-boot-starter-data-redis, with Lettuce,",
      "org.springframework.data.redis.connection.RedisConnectionFactory",
      "io.lettuce.core.RedisClient"),
  GRPC_SERVER(
      List.of("grpc.server.mode"),
      "spring-boot-starter-grpc-server, with grpc-netty and not grpc-netty-shaded,",
      "org.springframework.boot.grpc.server.autoconfigure.GrpcServerProperties",
      "io.grpc.netty.NettyServerBuilder"),
  GRPC_CLIENT(
      List.of("grpc.client.channel"),
      "spring-boot-starter-grpc-client, with grpc-netty and not grpc-netty-shaded,",
      "org.springframework.boot.grpc.client.autoconfigure.GrpcClientProperties",
      "io.grpc.netty.NettyServerBuilder");

  private static final String PREFIX = "reactor.rdma.";

  @SuppressWarnings("ImmutableEnumChecker") // The list cannot be modified.
  private final List<String> properties;

  private final String dependency;

  @SuppressWarnings("ImmutableEnumChecker") // Nor can this one.
  private final List<String> classes;

  /** Takes the part's switch first, if it has one. The dependency supplies the classes. */
  Part(List<String> properties, String dependency, String... classes) {
    this.properties = properties;
    this.dependency = dependency;
    this.classes = List.of(classes);
  }

  /** Returns the property to name when the part cannot work. */
  public String property() {
    return PREFIX + properties.get(0);
  }

  /** Tells whether neither {@code reactor.rdma.enabled} nor the part's switch keeps it off RDMA. */
  public boolean isOn(Environment environment) {
    return !Boolean.FALSE.equals(switchAt(PREFIX + "enabled", environment))
        && (!hasSwitch() || Boolean.TRUE.equals(position(environment)));
  }

  /** Returns the mode that was asked for, or TCP if the part is off. */
  public TransportMode allow(TransportMode mode, Environment environment) {
    return isOn(environment) ? mode : TransportMode.TCP;
  }

  /** Returns the first class that the part needs and the application lacks. */
  public Optional<String> missingClass(@Nullable ClassLoader loader) {
    return classes.stream().filter(type -> !ClassUtils.isPresent(type, loader)).findFirst();
  }

  /**
   * A part that is switched off still has its beans, on TCP. So code that injects them starts, and
   * the switch still works after Spring's AOT processing, which fixes what conditions decide.
   */
  boolean hasBeans(ConditionContext context) {
    Boolean on = position(context.getEnvironment());
    if (on == null) {
      return false;
    }
    Optional<String> missing = missingClass(context.getClassLoader());
    if (on && missing.isPresent()) {
      throw new InvalidConfigurationPropertyValueException(
          property(),
          context.getEnvironment().getProperty(property(), "true"),
          "%s is not on the class path. Add %s to the dependencies"
              .formatted(missing.get(), dependency));
    }
    return missing.isEmpty();
  }

  private boolean hasSwitch() {
    return property().endsWith(".enabled");
  }

  /** Returns whether the part's own properties turn it on, or null if they say nothing. */
  private @Nullable Boolean position(Environment environment) {
    Boolean enabled = hasSwitch() ? switchAt(property(), environment) : null;
    if (enabled != null) {
      return enabled;
    } else if (properties.stream().anyMatch(name -> isSet(PREFIX + name, environment))) {
      return true;
    }
    if (this != WEBCLIENT) {
      return null;
    }
    // A list of groups that is empty on one host must not take the connector's bean away there.
    return environment.containsProperty(HTTP_GROUPS.property())
        ? Boolean.TRUE
        : WEBFLUX.position(environment);
  }

  private static @Nullable Boolean switchAt(String property, Environment environment) {
    return Binder.get(environment).bind(property, Boolean.class).orElse(null);
  }

  /** A list or a map may be set by its entries alone. */
  private static boolean isSet(String property, Environment environment) {
    ConfigurationPropertyName name = ConfigurationPropertyName.of(property);
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source.containsDescendantOf(name) == ConfigurationPropertyState.PRESENT) {
        return true;
      }
    }
    return StringUtils.hasText(environment.getProperty(property));
  }
}
