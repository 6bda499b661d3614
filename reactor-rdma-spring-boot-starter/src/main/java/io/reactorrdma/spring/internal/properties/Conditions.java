package io.reactorrdma.spring.internal.properties;

import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** The conditions that more than one property, or the lack of a library, decides. */
public final class Conditions {
  /** The property that starts the RESP server. */
  public static final String SERVER = "reactor.rdma.server.port";

  /** The property that serves WebFlux on RDMA. */
  public static final String WEBFLUX = "reactor.rdma.webflux.enabled";

  static final String WEBCLIENT = "reactor.rdma.webclient.enabled";

  /** The property that moves Spring Data Redis onto RDMA. */
  public static final String REDIS = "reactor.rdma.redis.enabled";

  private Conditions() {}

  /** Matches when any of the other conditions does. */
  public static final class OnAnyPart extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return Stream.of(
              new OnServer(), new OnClient(), new OnWebFlux(), new OnWebClient(), new OnRedis())
          .anyMatch(part -> part.isOn(context));
    }
  }

  /** Matches when the port of the RESP server is set. */
  public static final class OnServer extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return isSet(context, SERVER);
    }
  }

  /** Matches when the client's host or port is set. */
  public static final class OnClient extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return isSet(context, "reactor.rdma.client.host")
          || isSet(context, "reactor.rdma.client.port");
    }
  }

  /** Matches when WebFlux is enabled, and fails the start if its library is missing. */
  public static final class OnWebFlux extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return isEnabled(
          context,
          WEBFLUX,
          "spring-boot-starter-webflux",
          "org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory");
    }
  }

  /** Matches when the connector is enabled, which by default it is along with WebFlux. */
  public static final class OnWebClient extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      if (!isSet(context, WEBCLIENT)) {
        return new OnWebFlux().isOn(context);
      }
      return isEnabled(
          context,
          WEBCLIENT,
          "spring-boot-starter-webclient",
          "org.springframework.http.client.reactive.ClientHttpConnector",
          "reactor.netty.http.client.HttpClient");
    }
  }

  /** Matches when Redis is enabled, and fails the start if its libraries are missing. */
  public static final class OnRedis extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return isEnabled(
          context,
          REDIS,
          "spring-boot-starter-data-redis, with Lettuce,",
          "org.springframework.data.redis.connection.RedisConnectionFactory",
          "io.lettuce.core.RedisClient");
    }
  }

  /**
   * Unlike Boot's own conditions, this fails on a value that is no boolean and on a missing
   * library: the application would otherwise start, and be on TCP.
   */
  private abstract static class PropertyCondition implements Condition {
    abstract boolean isOn(ConditionContext context);

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return isOn(context);
    }

    static boolean isSet(ConditionContext context, String property) {
      return StringUtils.hasText(context.getEnvironment().getProperty(property));
    }

    static boolean isEnabled(
        ConditionContext context, String property, String starter, String... needed) {
      if (!Boolean.TRUE.equals(
          Binder.get(context.getEnvironment()).bind(property, Boolean.class).orElse(false))) {
        return false;
      }
      for (String type : needed) {
        if (!ClassUtils.isPresent(type, context.getClassLoader())) {
          throw new InvalidConfigurationPropertyValueException(
              property,
              true,
              "%s is not on the class path. Add %s to the dependencies".formatted(type, starter));
        }
      }
      return true;
    }
  }
}
