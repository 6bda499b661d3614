package io.reactorrdma.spring;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.lifecycle.ResourcesHolder;
import io.reactorrdma.spring.internal.properties.Conditions;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;

/**
 * Configures each part that a {@code reactor.rdma} property asks for, and otherwise nothing. The
 * parts are the RESP server, the RESP client, WebFlux, a connector for {@code WebClient}, gRPC and
 * Spring Data Redis.
 *
 * <p>Spring Boot finds this class by itself. Name it only to exclude it, to order another
 * auto-configuration against it, or to import it in a test. A property that cannot be applied, or a
 * listener that cannot be bound, fails the application's start.
 */
@AutoConfiguration
@Conditional(Conditions.OnAnyPart.class)
@EnableConfigurationProperties({RdmaProperties.class, SettingsProperties.class})
@ImportRuntimeHints(RdmaRuntimeHints.class)
@Import({
  ServerConfiguration.class,
  ClientConfiguration.class,
  RespClientProxyAutoConfiguration.class,
  WebFluxConfiguration.class,
  WebClientConfiguration.class,
  DataRedisConfiguration.class,
  GrpcConfiguration.class,
  HealthConfiguration.class,
  MetricsConfiguration.class
})
public final class RdmaAutoConfiguration {
  RdmaAutoConfiguration() {}

  @Bean
  static ResourcesHolder rdmaResourcesHolder() {
    return new ResourcesHolder();
  }

  @Bean
  @ConditionalOnMissingBean
  RdmaSettings rdmaSettings(SettingsProperties properties) {
    return properties.toSettings();
  }
}
