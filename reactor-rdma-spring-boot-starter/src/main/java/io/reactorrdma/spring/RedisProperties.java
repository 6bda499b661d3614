package io.reactorrdma.spring;

import io.reactorrdma.channel.TransportMode;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Spring Data Redis over RDMA.
 *
 * @param enabled Whether to move every Lettuce connection factory onto RDMA. Defaults to true if
 *     the mode is set.
 * @param mode Transports to connect over.
 * @param fallbackAfter How long mode auto waits for RDMA before it tries TCP. Defaults to 3s.
 * @param addresses Where to dial for an address that is configured or announced, each written as
 *     host:port=host:port, or as host=host for all ports.
 */
@ConfigurationProperties(prefix = RedisProperties.PREFIX, ignoreUnknownFields = false)
record RedisProperties(
    @Nullable Boolean enabled,
    @DefaultValue("rdma") TransportMode mode,
    @Nullable Duration fallbackAfter,
    @DefaultValue List<String> addresses) {
  static final String PREFIX = "reactor.rdma.redis";
}
