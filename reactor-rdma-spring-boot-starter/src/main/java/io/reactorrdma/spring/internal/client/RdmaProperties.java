package io.reactorrdma.spring.internal.client;

import io.reactorrdma.spring.internal.settings.Part;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties directly under reactor.rdma, for their metadata. {@link Part} reads the switch.
 *
 * @param enabled Whether any part may use RDMA. With false, the same beans work over TCP.
 * @param clients RESP clients by name, each with the properties of reactor.rdma.client.
 */
@ConfigurationProperties("reactor.rdma")
record RdmaProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue Map<String, RespClientProperties> clients) {}
