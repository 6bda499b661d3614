package io.reactorrdma.spring;

import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** The conditions that more than one property, or the lack of a library, decides. */
final class Switches {
  static final String SERVER = "reactor.rdma.server.port";
  static final String WEBFLUX = "reactor.rdma.webflux.enabled";
  static final String WEBCLIENT = "reactor.rdma.webclient.enabled";
  static final String REDIS = "reactor.rdma.redis.enabled";

  private Switches() {}

  static final class Any extends Switch {
    @Override
    boolean isOn(ConditionContext context) {
      return Stream.of(new Server(), new Client(), new WebFlux(), new Connector(), new Redis())
          .anyMatch(part -> part.isOn(context));
    }
  }

  static final class Server extends Switch {
    @Override
    boolean isOn(ConditionContext context) {
      return isSet(context, SERVER);
    }
  }

  static final class Client extends Switch {
    @Override
    boolean isOn(ConditionContext context) {
      return isSet(context, "reactor.rdma.client.host")
          || isSet(context, "reactor.rdma.client.port");
    }
  }

  static final class WebFlux extends Switch {
    @Override
    boolean isOn(ConditionContext context) {
      return isEnabled(
          context,
          WEBFLUX,
          "spring-boot-starter-webflux",
          "org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory");
    }
  }

  static final class Connector extends Switch {
    @Override
    boolean isOn(ConditionContext context) {
      if (!isSet(context, WEBCLIENT)) {
        return new WebFlux().isOn(context);
      }
      return isEnabled(
          context,
          WEBCLIENT,
          "spring-boot-starter-webclient",
          "org.springframework.http.client.reactive.ClientHttpConnector",
          "reactor.netty.http.client.HttpClient");
    }
  }

  static final class Redis extends Switch {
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
  private abstract static class Switch implements Condition {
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
