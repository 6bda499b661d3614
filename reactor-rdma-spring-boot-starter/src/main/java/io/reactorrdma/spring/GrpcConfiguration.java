package io.reactorrdma.spring;

import static java.util.Objects.requireNonNull;

import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.grpc.RdmaGrpc;
import io.reactorrdma.spring.internal.properties.BudgetShares;
import io.reactorrdma.spring.internal.properties.Conditions;
import io.reactorrdma.spring.internal.properties.PropertyApplier;
import io.reactorrdma.spring.internal.properties.Switch;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.grpc.client.GrpcChannelBuilderCustomizer;
import org.springframework.grpc.server.ServerBuilderCustomizer;

/**
 * Boot's gRPC on RDMA. These customizers come first, so that an application's can change what they
 * set.
 */
@Configuration(proxyBeanMethods = false)
class GrpcConfiguration {
  @Configuration(proxyBeanMethods = false)
  @Conditional(Conditions.OnGrpcServer.class)
  @EnableConfigurationProperties(GrpcProperties.Server.class)
  static final class Server {
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    <B extends ServerBuilder<B>> ServerBuilderCustomizer<B> rdmaGrpcServer(
        GrpcProperties.Server properties, RdmaSettings settings, Environment environment) {
      TransportMode mode = Switch.ALL.apply(properties.mode(), environment);
      RdmaGrpc rdma = RdmaGrpc.create().settings(defaults -> settings).mode(mode);
      return builder -> {
        if (mode == TransportMode.TCP) {
          return;
        } else if (builder instanceof NettyServerBuilder netty) {
          rdma.configure(netty)
              .withOption(RdmaChannelOption.BUDGET_PERCENT, BudgetShares.SERVER_PERCENT);
          LoggerFactory.getLogger(GrpcConfiguration.class)
              .info("The gRPC server is in mode {}", mode);
        } else {
          refuseUnlessInProcess(builder, GrpcProperties.SERVER, mode);
        }
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(Conditions.OnGrpcClient.class)
  @EnableConfigurationProperties(GrpcProperties.Client.class)
  static final class Client {
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    <B extends ManagedChannelBuilder<B>> GrpcChannelBuilderCustomizer<B> rdmaGrpcChannels(
        GrpcProperties.Client properties, RdmaSettings settings, Environment environment) {
      Map<String, RdmaGrpc> moved = new HashMap<>();
      properties
          .channel()
          .forEach(
              (name, channel) -> {
                checkDeclared(name, channel.mode(), environment);
                if (Switch.ALL.apply(channel.mode(), environment) != TransportMode.TCP) {
                  moved.put(
                      name,
                      new PropertyApplier<>(
                              prefix(name),
                              RdmaGrpc.create().settings(defaults -> settings).mode(channel.mode()))
                          .set("fallback-after", channel.fallbackAfter(), RdmaGrpc::fallbackAfter)
                          .result());
                }
              });
      return (name, builder) -> {
        RdmaGrpc rdma = moved.get(name);
        if (rdma != null && builder instanceof NettyChannelBuilder netty) {
          rdma.configure(netty);
        } else if (rdma != null) {
          refuseUnlessInProcess(
              builder, prefix(name), requireNonNull(properties.channel().get(name)).mode());
        }
      };
    }

    private static String prefix(String name) {
      return GrpcProperties.CLIENT + ".channel." + name;
    }

    /** A misspelt channel would otherwise stay on TCP with no word. */
    private static void checkDeclared(String name, TransportMode mode, Environment environment) {
      Set<String> declared = new TreeSet<>(Set.of("default"));
      Binder.get(environment)
          .bind("spring.grpc.client.channel", Bindable.mapOf(String.class, Object.class))
          .ifBound(channels -> declared.addAll(channels.keySet()));
      if (!declared.contains(name)) {
        throw new InvalidConfigurationPropertyValueException(
            prefix(name) + ".mode",
            mode,
            "There is no such channel, only %s. Correct the name, or set spring.grpc.client.channel.%s.target"
                .formatted(declared, name));
      }
    }
  }

  /** Boot's tests put gRPC in process, where there is no transport to change. */
  private static void refuseUnlessInProcess(Object builder, String prefix, TransportMode mode) {
    if (!builder.getClass().getName().startsWith("io.grpc.inprocess.")) {
      throw new InvalidConfigurationPropertyValueException(
          prefix + ".mode",
          mode,
          "It needs gRPC on grpc-netty, and the builder is a %s. Remove grpc-netty-shaded, and set spring.grpc.server.servlet.enabled=false if the server is a servlet"
              .formatted(builder.getClass().getName()));
    }
  }
}
