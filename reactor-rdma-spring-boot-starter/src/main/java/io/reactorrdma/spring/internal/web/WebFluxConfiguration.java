package io.reactorrdma.spring.internal.web;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** WebFlux on RDMA. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnPart(Part.WEBFLUX)
@EnableConfigurationProperties(WebFluxConfiguration.WebFluxProperties.class)
final class WebFluxConfiguration {
  static final String PREFIX = "reactor.rdma.webflux";

  /**
   * WebFlux's second listener.
   *
   * @param enabled Whether to serve WebFlux on RDMA too, beside TCP.
   * @param host Address to listen at. Defaults to that of the TCP listener.
   * @param port Port to listen on, or 0 for a free one. Defaults to that of the TCP listener.
   */
  @ConfigurationProperties(prefix = PREFIX, ignoreUnknownFields = false)
  record WebFluxProperties(
      @DefaultValue("false") boolean enabled, @Nullable String host, @Nullable Integer port) {}

  @Bean
  WebFluxListener rdmaWebFluxListener(
      ConfigurableApplicationContext context, WebFluxProperties properties, RdmaSettings settings) {
    return new WebFluxListener(context, properties, settings);
  }
}
