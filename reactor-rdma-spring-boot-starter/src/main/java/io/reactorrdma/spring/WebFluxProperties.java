package io.reactorrdma.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * WebFlux's second listener.
 *
 * @param enabled Whether to serve WebFlux on RDMA too, beside TCP.
 * @param host Address to listen at. Defaults to that of the TCP listener.
 * @param port Port to listen on, or 0 for a free one. Defaults to that of the TCP listener.
 */
@ConfigurationProperties(prefix = WebFluxProperties.PREFIX, ignoreUnknownFields = false)
record WebFluxProperties(
    @DefaultValue("false") boolean enabled, @Nullable String host, @Nullable Integer port) {
  static final String PREFIX = "reactor.rdma.webflux";
}
