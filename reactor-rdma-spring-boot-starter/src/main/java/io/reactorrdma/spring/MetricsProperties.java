package io.reactorrdma.spring;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * What is measured, beyond the transport.
 *
 * @param commands What each command of the RESP server and client gets.
 */
@ConfigurationProperties(prefix = MetricsProperties.PREFIX, ignoreUnknownFields = false)
record MetricsProperties(@DefaultValue("timers") Commands commands) {
  static final String PREFIX = "reactor.rdma.metrics";

  enum Commands {
    TIMERS,
    OBSERVATIONS,
    NONE
  }
}
