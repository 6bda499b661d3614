package io.reactorrdma.spring;

import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.properties.Conditions;
import io.reactorrdma.spring.internal.properties.PropertyApplier;
import io.reactorrdma.spring.internal.ssl.BundleSslContext;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/**
 * The connector for a {@code WebClient}. Its beans are given only to those who name them, because
 * Boot would otherwise put every {@code WebClient} on RDMA, those for the outside world too.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(Conditions.OnWebClient.class)
@EnableConfigurationProperties(WebClientProperties.class)
final class WebClientConfiguration {
  private static final String PREFIX = WebClientProperties.PREFIX;

  @Bean(defaultCandidate = false, destroyMethod = "dispose")
  ConnectionProvider rdmaHttpConnections(WebClientProperties properties) {
    return new PropertyApplier<>(PREFIX, ConnectionProvider.builder("rdma"))
        .set(
            "max-connections",
            properties.maxConnections(),
            ConnectionProvider.Builder::maxConnections)
        .result()
        .build();
  }

  @Bean(defaultCandidate = false)
  ClientHttpConnector rdmaClientHttpConnector(
      WebClientProperties properties,
      RdmaSettings settings,
      @Qualifier("rdmaHttpConnections") ConnectionProvider pool,
      ObjectProvider<SslBundles> bundles,
      ObjectProvider<RdmaHttpClientCustomizer> customizers) {
    HttpClient client = HttpClient.create(pool);
    for (RdmaHttpClientCustomizer customizer : customizers.orderedStream().toList()) {
      client = customizer.customize(client);
    }
    // After the customizers, since TLS must offer the protocols that they chose.
    String[] offered =
        List.of(client.configuration().protocols()).contains(HttpProtocol.H2)
            ? new String[] {"h2", "http/1.1"}
            : new String[0];
    client =
        new PropertyApplier<>(PREFIX, client)
            .set(
                "ssl.bundle",
                properties.ssl().bundle(),
                (c, name) ->
                    c.secure(BundleSslContext.forClient(bundles.getObject(), name, offered)))
            .result();
    return new ReactorClientHttpConnector(client.runOn(RdmaLoopResources.create(settings)));
  }
}
