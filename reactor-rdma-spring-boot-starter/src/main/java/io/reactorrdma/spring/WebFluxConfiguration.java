package io.reactorrdma.spring;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.properties.Conditions;
import io.reactorrdma.spring.internal.web.WebFluxListener;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/** WebFlux on RDMA. */
@Configuration(proxyBeanMethods = false)
@Conditional(Conditions.OnWebFlux.class)
@EnableConfigurationProperties(WebFluxProperties.class)
final class WebFluxConfiguration {
  @Bean
  WebFluxListener rdmaWebFluxListener(
      ConfigurableApplicationContext context, WebFluxProperties properties, RdmaSettings settings) {
    return new WebFluxListener(context, properties.host(), properties.port(), settings);
  }
}
