package io.reactorrdma.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The connector for a WebClient.
 *
 * @param enabled Whether to make the rdmaClientHttpConnector bean. Defaults to
 *     reactor.rdma.webflux.enabled.
 * @param maxConnections Most connections to one server. Twice as many requests may wait for one.
 */
@ConfigurationProperties(prefix = WebClientProperties.PREFIX, ignoreUnknownFields = false)
record WebClientProperties(
    @Nullable Boolean enabled, @DefaultValue("500") int maxConnections, @DefaultValue Ssl ssl) {
  static final String PREFIX = "reactor.rdma.webclient";

  /**
   * The connector's TLS.
   *
   * @param bundle Name of the SSL bundle for https URLs. By default the JVM's trust is used.
   */
  record Ssl(@Nullable String bundle) {}
}
