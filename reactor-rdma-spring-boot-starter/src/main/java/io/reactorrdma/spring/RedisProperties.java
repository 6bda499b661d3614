package io.reactorrdma.spring;

import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Spring Data Redis over RDMA.
 *
 * @param enabled Whether to move every Lettuce connection factory onto RDMA.
 * @param addresses Where to dial for an address that is configured or announced, each written as
 *     host:port=host:port, or as host=host for all ports.
 */
@ConfigurationProperties(prefix = RedisProperties.PREFIX, ignoreUnknownFields = false)
record RedisProperties(
    @DefaultValue("false") boolean enabled, @DefaultValue List<String> addresses) {
  static final String PREFIX = "reactor.rdma.redis";
}
