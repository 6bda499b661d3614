package io.reactorrdma.spring;

import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * What applies to all parts.
 *
 * @param enabled Whether any part may use RDMA. With false, the same beans work over TCP.
 * @param clients RESP clients by name, each with the properties of reactor.rdma.client.
 */
@ConfigurationProperties("reactor.rdma")
record RdmaProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue Map<String, RespClientProperties> clients) {}
