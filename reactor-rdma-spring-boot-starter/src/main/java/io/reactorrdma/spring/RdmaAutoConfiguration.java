package io.reactorrdma.spring;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.lifecycle.RdmaRuntimeHints;
import io.reactorrdma.spring.internal.lifecycle.ResourcesHolder;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.SettingsProperties;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.type.AnnotationMetadata;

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
@ConditionalOnPart({
  Part.SERVER,
  Part.CLIENT,
  Part.NAMED_CLIENTS,
  Part.WEBFLUX,
  Part.WEBCLIENT,
  Part.REDIS,
  Part.GRPC_SERVER,
  Part.GRPC_CLIENT
})
@EnableConfigurationProperties(SettingsProperties.class)
@ImportRuntimeHints(RdmaRuntimeHints.class)
@Import(RdmaAutoConfiguration.Parts.class)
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

  /** The parts use this package, so it knows them only by name. */
  static final class Parts implements ImportSelector {
    @Override
    public String[] selectImports(AnnotationMetadata importer) {
      return Stream.of(
              "server.ServerConfiguration",
              "client.ClientConfiguration",
              "client.RespClientProxyAutoConfiguration",
              "web.WebFluxConfiguration",
              "web.WebClientConfiguration",
              "redis.DataRedisConfiguration",
              "grpc.GrpcConfiguration",
              "actuate.HealthConfiguration",
              "actuate.MetricsConfiguration")
          .map(part -> Parts.class.getPackageName() + ".internal." + part)
          .toArray(String[]::new);
    }
  }
}
