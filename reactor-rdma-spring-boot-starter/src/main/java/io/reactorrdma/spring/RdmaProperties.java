package io.reactorrdma.spring;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * What applies to all parts.
 *
 * @param enabled Whether any part may use RDMA. With false, the same beans work over TCP.
 */
@ConfigurationProperties("reactor.rdma")
record RdmaProperties(@DefaultValue("true") boolean enabled) {}
