package io.reactorrdma.spring;

import io.reactorrdma.channel.TransportMode;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Boot's gRPC server and channels. */
final class GrpcProperties {
  static final String SERVER = "reactor.rdma.grpc.server";
  static final String CLIENT = "reactor.rdma.grpc.client";

  private GrpcProperties() {}

  /**
   * The server.
   *
   * @param mode Transports to listen on. Setting it moves the server; auto keeps TCP at the same
   *     port.
   */
  @ConfigurationProperties(prefix = SERVER, ignoreUnknownFields = false)
  record Server(@DefaultValue("tcp") TransportMode mode) {}

  /**
   * The channels.
   *
   * @param channel The channels to move, by their names under spring.grpc.client.channel.
   */
  @ConfigurationProperties(prefix = CLIENT, ignoreUnknownFields = false)
  record Client(@DefaultValue Map<String, NamedChannel> channel) {}

  /**
   * One channel.
   *
   * @param mode Transports to connect over.
   * @param fallbackAfter How long mode auto waits for RDMA before it tries TCP. Defaults to 3s.
   */
  record NamedChannel(@DefaultValue("rdma") TransportMode mode, @Nullable Duration fallbackAfter) {}
}
