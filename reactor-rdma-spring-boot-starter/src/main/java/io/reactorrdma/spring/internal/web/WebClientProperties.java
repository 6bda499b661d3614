package io.reactorrdma.spring.internal.web;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.spring.internal.settings.Transport;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The connector for a WebClient.
 *
 * @param enabled Whether the rdmaClientHttpConnector bean uses RDMA. Defaults to true if the mode
 *     or the groups are set, and otherwise to reactor.rdma.webflux.enabled.
 * @param mode Transports to connect over.
 * @param fallbackAfter How long mode auto waits for RDMA before it tries TCP. Defaults to 3s.
 * @param groups Groups of HTTP interface clients that connect as the connector does.
 * @param maxIdleTime How long an unused connection keeps its pinned memory, at both ends.
 * @param maxConnections Most connections to one server. Twice as many requests may wait for one.
 */
@ConfigurationProperties(prefix = WebClientProperties.PREFIX, ignoreUnknownFields = false)
record WebClientProperties(
    @Nullable Boolean enabled,
    @DefaultValue("rdma") TransportMode mode,
    @Nullable Duration fallbackAfter,
    @DefaultValue List<String> groups,
    @DefaultValue("5s") Duration maxIdleTime,
    @DefaultValue("500") int maxConnections,
    @DefaultValue Ssl ssl)
    implements Transport.Choice {
  static final String PREFIX = "reactor.rdma.webclient";

  /**
   * The connector's TLS.
   *
   * @param bundle Name of the SSL bundle for https URLs. By default the JVM's trust is used.
   */
  record Ssl(@Nullable String bundle) {}
}
