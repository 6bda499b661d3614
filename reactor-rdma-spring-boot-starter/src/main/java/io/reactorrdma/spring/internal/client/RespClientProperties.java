package io.reactorrdma.spring.internal.client;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.spring.internal.settings.Transport;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The RdmaClient and RespClient beans.
 *
 * @param host Host of the server. Setting it, or the port, makes the beans.
 * @param port Port of the server.
 * @param addresses Instances of the server, each as host:port, in place of host and port. A name
 *     stands for all of its addresses.
 * @param mode Transports to connect over.
 * @param fallbackAfter How long mode auto waits for RDMA before it tries TCP. Defaults to 3s.
 * @param username User to log in as.
 * @param password Password to log in with.
 * @param database Database to select.
 * @param name Name to give the connections.
 * @param timeout Limit on a command, and on connecting. Defaults to 30s.
 * @param maxRetries How often a call of an idempotent method may be sent again. Defaults to 2.
 * @param interceptors Names of the interceptor beans to apply, in order. Defaults to all of them.
 * @param relayToken Whether each call passes on the bearer token of Spring Security's current user.
 */
@ConfigurationProperties(prefix = RespClientProperties.PREFIX, ignoreUnknownFields = false)
record RespClientProperties(
    @DefaultValue("127.0.0.1") String host,
    @DefaultValue("6379") int port,
    @Nullable List<String> addresses,
    @DefaultValue("rdma") TransportMode mode,
    @Nullable Duration fallbackAfter,
    @Nullable String username,
    @Nullable String password,
    @DefaultValue("0") int database,
    @Nullable String name,
    @Nullable Duration timeout,
    @Nullable Integer maxRetries,
    @Nullable List<String> interceptors,
    @DefaultValue("false") boolean relayToken,
    @DefaultValue Discovery discovery,
    @DefaultValue Ssl ssl)
    implements Transport.Choice {
  static final String PREFIX = "reactor.rdma.client";

  /**
   * Where the instances come from, in place of addresses.
   *
   * @param service Name under which Spring Cloud's DiscoveryClient knows the server.
   * @param port Port of an instance whose metadata has no resp-port. Defaults to the registered
   *     one.
   * @param interval How often to ask for the instances.
   */
  record Discovery(
      @Nullable String service, @Nullable Integer port, @DefaultValue("5s") Duration interval) {}

  /**
   * The client's TLS.
   *
   * @param bundle Name of the SSL bundle with what to trust, and any key. Setting it requires TLS.
   */
  record Ssl(@Nullable String bundle) {}
}
