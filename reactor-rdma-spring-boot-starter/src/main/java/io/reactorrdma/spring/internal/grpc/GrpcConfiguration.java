package io.reactorrdma.spring.internal.grpc;

import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.grpc.RdmaGrpc;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.Transport;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.grpc.client.GrpcChannelBuilderCustomizer;
import org.springframework.grpc.server.ServerBuilderCustomizer;

/**
 * Boot's gRPC on RDMA. These customizers come first, so that an application's can change what they
 * set.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnPart({Part.GRPC_SERVER, Part.GRPC_CLIENT})
class GrpcConfiguration {
  private static final String SERVER = "reactor.rdma.grpc.server";
  private static final String CLIENT = "reactor.rdma.grpc.client";

  /**
   * The server.
   *
   * @param mode Transports to listen on. Setting it moves the server; auto keeps TCP at the same
   *     port.
   */
  @ConfigurationProperties(prefix = SERVER, ignoreUnknownFields = false)
  record ServerProperties(@DefaultValue("tcp") TransportMode mode) implements Transport.Choice {}

  /**
   * The channels.
   *
   * @param channel The channels to move, by their names under spring.grpc.client.channel.
   */
  @ConfigurationProperties(prefix = CLIENT, ignoreUnknownFields = false)
  record ClientProperties(@DefaultValue Map<String, NamedChannel> channel) {}

  /**
   * One channel.
   *
   * @param mode Transports to connect over.
   * @param fallbackAfter How long mode auto waits for RDMA before it tries TCP. Defaults to 3s.
   */
  record NamedChannel(@DefaultValue("rdma") TransportMode mode, @Nullable Duration fallbackAfter)
      implements Transport.Choice {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnPart(Part.GRPC_SERVER)
  @EnableConfigurationProperties(ServerProperties.class)
  static final class Server {
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    <B extends ServerBuilder<B>> ServerBuilderCustomizer<B> rdmaGrpcServer(
        ServerProperties properties, ApplicationContext context) {
      Transport transport = Transport.of(Part.GRPC_SERVER, SERVER, properties, context);
      return builder -> {
        if (transport.mode() != TransportMode.TCP && builder instanceof NettyServerBuilder netty) {
          grpc(transport)
              .configure(netty)
              .withOption(RdmaChannelOption.BUDGET_PERCENT, Transport.SERVER_BUDGET_PERCENT);
          LoggerFactory.getLogger(GrpcConfiguration.class)
              .info("The gRPC server is in mode {}", transport.mode());
        } else {
          checkMayStay(builder, transport);
        }
      };
    }

    /** Boot applies an application's provider before any customizer. */
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    @ConditionalOnMissingBean(
        type = "org.springframework.boot.grpc.server.autoconfigure.GrpcServerExecutorProvider")
    <B extends ServerBuilder<B>> ServerBuilderCustomizer<B> rdmaGrpcExecutor(
        ServerProperties properties, ApplicationContext context) {
      Transport transport = Transport.of(Part.GRPC_SERVER, SERVER, properties, context);
      return builder -> {
        if (transport.mode() != TransportMode.TCP && builder instanceof NettyServerBuilder netty) {
          netty.executor(grpc(transport).executor());
        }
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnPart(Part.GRPC_CLIENT)
  @EnableConfigurationProperties(ClientProperties.class)
  static final class Client {
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    <B extends ManagedChannelBuilder<B>> GrpcChannelBuilderCustomizer<B> rdmaGrpcChannels(
        ClientProperties properties, ApplicationContext context) {
      Set<String> declared = new TreeSet<>(Set.of("default"));
      Binder.get(context.getEnvironment())
          .bind("spring.grpc.client.channel", Bindable.mapOf(String.class, Object.class))
          .ifBound(channels -> declared.addAll(channels.keySet()));
      Map<String, Consumer<B>> movers = new HashMap<>();
      for (Map.Entry<String, NamedChannel> channel : properties.channel().entrySet()) {
        String name = channel.getKey();
        String prefix = CLIENT + ".channel." + name;
        // A misspelt channel would otherwise stay on TCP with no word.
        if (!declared.contains(name)) {
          throw new InvalidConfigurationPropertyValueException(
              prefix + ".mode",
              channel.getValue().mode(),
              "There is no such channel, only %s. Correct the name, or set spring.grpc.client.channel.%s.target"
                  .formatted(declared, name));
        }
        movers.put(
            name, mover(Transport.of(Part.GRPC_CLIENT, prefix, channel.getValue(), context)));
      }
      return (name, builder) -> movers.getOrDefault(name, unnamed -> {}).accept(builder);
    }

    private static <B extends ManagedChannelBuilder<B>> Consumer<B> mover(Transport transport) {
      RdmaGrpc rdma = grpc(transport);
      return builder -> {
        if (transport.mode() != TransportMode.TCP && builder instanceof NettyChannelBuilder netty) {
          rdma.configure(netty);
        } else {
          checkMayStay(builder, transport);
        }
      };
    }
  }

  private static RdmaGrpc grpc(Transport transport) {
    RdmaGrpc plain = RdmaGrpc.create().settings(transport.replacingDefaults());
    return transport.applyTo(plain, RdmaGrpc::mode, RdmaGrpc::fallbackAfter).result();
  }

  /** Boot's tests put gRPC in process, where there is no transport to change. */
  private static void checkMayStay(Object builder, Transport transport) {
    String type = builder.getClass().getName();
    if (transport.mode() != TransportMode.TCP && !type.startsWith("io.grpc.inprocess.")) {
      throw new InvalidConfigurationPropertyValueException(
          transport.prefix() + ".mode",
          transport.mode(),
          "It needs gRPC on grpc-netty, and the builder is a %s. Remove grpc-netty-shaded, and set spring.grpc.server.servlet.enabled=false if the server is a servlet"
              .formatted(type));
    }
  }
}
