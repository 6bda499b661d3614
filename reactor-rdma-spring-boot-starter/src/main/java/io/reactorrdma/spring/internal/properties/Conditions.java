package io.reactorrdma.spring.internal.properties;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Bindable;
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

  private Conditions() {}

  /** Matches when any of the other conditions does. */
  public static final class OnAnyPart extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return Stream.of(
              new OnServer(),
              new OnClient(),
              new OnNamedClients(),
              new OnWebFlux(),
              new OnWebClient(),
              new OnRedis(),
              new OnGrpcServer(),
              new OnGrpcClient())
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

  /** Matches when the client's host, port or addresses are set. */
  public static final class OnClient extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return isSet(context, "reactor.rdma.client.host")
          || isSet(context, "reactor.rdma.client.port")
          || Binder.get(context.getEnvironment())
                  .bind("reactor.rdma.client.addresses", String[].class)
                  .orElse(new String[0])
                  .length
              > 0;
    }
  }

  /** Matches when a named client has any property. */
  public static final class OnNamedClients extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return hasEntries(context, "reactor.rdma.clients");
    }
  }

  /** Matches when WebFlux has a switch, on or off. */
  public static final class OnWebFlux extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return isWanted(
          context,
          Switch.WEBFLUX,
          "spring-boot-starter-webflux",
          "org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory");
    }
  }

  /** Matches when the connector has a switch, which by default is that of WebFlux. */
  public static final class OnWebClient extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return isWanted(
          context,
          Switch.WEBCLIENT,
          "spring-boot-starter-webclient",
          "org.springframework.http.client.reactive.ClientHttpConnector",
          "reactor.netty.http.client.HttpClient");
    }
  }

  /** Matches when groups of HTTP interface clients are named. */
  public static final class OnHttpGroups extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      String property = "reactor.rdma.webclient.groups";
      return !Binder.get(context.getEnvironment())
              .bind(property, String[].class)
              .map(List::of)
              .orElse(List.of())
              .isEmpty()
          && hasClasses(
              context,
              property,
              "spring-boot-starter-webclient",
              "org.springframework.boot.http.client.ReactorHttpClientBuilder");
    }
  }

  /** Matches when Redis has a switch. */
  public static final class OnRedis extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      return isWanted(
          context,
          Switch.REDIS,
          "spring-boot-starter-data-redis, with Lettuce,",
          "org.springframework.data.redis.connection.RedisConnectionFactory",
          "io.lettuce.core.RedisClient");
    }
  }

  /** Matches when the gRPC server has a mode. */
  public static final class OnGrpcServer extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      String property = "reactor.rdma.grpc.server.mode";
      return isSet(context, property)
          && hasGrpc(
              context,
              property,
              "spring-boot-starter-grpc-server",
              "org.springframework.boot.grpc.server.autoconfigure.GrpcServerProperties");
    }
  }

  /** Matches when a gRPC channel has a mode. */
  public static final class OnGrpcClient extends PropertyCondition {
    @Override
    boolean isOn(ConditionContext context) {
      String property = "reactor.rdma.grpc.client.channel";
      return hasEntries(context, property)
          && hasGrpc(
              context,
              property,
              "spring-boot-starter-grpc-client",
              "org.springframework.boot.grpc.client.autoconfigure.GrpcClientProperties");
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

    static boolean hasEntries(ConditionContext context, String prefix) {
      return Binder.get(context.getEnvironment())
          .bind(prefix, Bindable.mapOf(String.class, Object.class))
          .isBound();
    }

    static boolean isSet(ConditionContext context, String property) {
      return StringUtils.hasText(context.getEnvironment().getProperty(property));
    }

    /**
     * A part that is switched off still has its beans, on TCP. So code that injects them starts,
     * and the switch still works after Spring's AOT processing, which fixes what conditions decide.
     */
    static boolean isWanted(
        ConditionContext context, Switch part, String starter, String... needed) {
      Boolean on = part.position(context.getEnvironment());
      return on != null
          && (on
              ? hasClasses(context, part.property(), starter, needed)
              : missing(context, needed).isEmpty());
    }

    static boolean hasGrpc(
        ConditionContext context, String property, String starter, String needed) {
      return hasClasses(
          context,
          property,
          starter + ", with grpc-netty and not grpc-netty-shaded,",
          needed,
          "io.grpc.netty.NettyServerBuilder");
    }

    static boolean hasClasses(
        ConditionContext context, String property, String starter, String... needed) {
      List<String> missing = missing(context, needed);
      if (!missing.isEmpty()) {
        throw new InvalidConfigurationPropertyValueException(
            property,
            context.getEnvironment().getProperty(property, "true"),
            "%s is not on the class path. Add %s to the dependencies"
                .formatted(missing.get(0), starter));
      }
      return true;
    }

    private static List<String> missing(ConditionContext context, String... needed) {
      return Stream.of(needed)
          .filter(type -> !ClassUtils.isPresent(type, context.getClassLoader()))
          .toList();
    }
  }
}
