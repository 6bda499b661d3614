package io.reactorrdma.spring;

import io.netty.channel.ChannelOption;
import io.reactorrdma.channel.RdmaConnectionProvider;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.properties.Conditions;
import io.reactorrdma.spring.internal.properties.PropertyApplier;
import io.reactorrdma.spring.internal.properties.Switch;
import java.time.Duration;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/**
 * The connector for a {@code WebClient}. Its beans are given only to those who name them, because
 * Boot would otherwise put every {@code WebClient} on RDMA, those for the outside world too.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(Conditions.OnWebClient.class)
@EnableConfigurationProperties(WebClientProperties.class)
@Import(HttpGroupsConfiguration.class)
final class WebClientConfiguration {
  private static final String PREFIX = WebClientProperties.PREFIX;

  @Bean(defaultCandidate = false, destroyMethod = "dispose")
  ConnectionProvider rdmaHttpConnections(WebClientProperties properties) {
    return RdmaConnectionProvider.wrap(
        new PropertyApplier<>(PREFIX, ConnectionProvider.builder("rdma"))
            .set(
                "max-connections",
                properties.maxConnections(),
                ConnectionProvider.Builder::maxConnections)
            .set("max-idle-time", properties.maxIdleTime(), WebClientConfiguration::closeWhenIdle)
            .result()
            .build());
  }

  /**
   * With {@code maxIdleTime}, a pool for HTTP/2 would keep a TCP connection that should give way to
   * RDMA.
   */
  private static ConnectionProvider.Builder closeWhenIdle(
      ConnectionProvider.Builder pool, Duration idle) {
    if (idle.toMillis() < 1) {
      throw new IllegalArgumentException("It must be at least 1ms");
    }
    // The newest is lent first, so that those which a burst has left over become idle.
    return pool.lifo()
        .evictInBackground(Duration.ofSeconds(1))
        .evictionPredicate(
            (connection, use) ->
                !connection.channel().isActive()
                    || !connection.isPersistent()
                    || use.idleTime() >= idle.toMillis());
  }

  @Bean(defaultCandidate = false)
  HttpTransport rdmaHttpTransport(
      WebClientProperties properties,
      RdmaSettings settings,
      @Qualifier("rdmaHttpConnections") ConnectionProvider pool,
      ObjectProvider<SslBundles> bundles,
      ObjectProvider<RdmaHttpClientCustomizer> customizers,
      Environment environment) {
    return new HttpTransport(
        properties,
        Switch.WEBCLIENT.apply(properties.mode(), environment),
        settings,
        pool,
        bundles,
        customizers.orderedStream().toList());
  }

  @Bean(defaultCandidate = false)
  ClientHttpConnector rdmaClientHttpConnector(
      @Qualifier("rdmaHttpTransport") HttpTransport transport, Environment environment) {
    Binder binder = Binder.get(environment);
    HttpClient client =
        new PropertyApplier<>("spring.http.clients", transport.newClient())
            .set(
                "connect-timeout",
                binder.bind("spring.http.clients.connect-timeout", Duration.class).orElse(null),
                (c, limit) ->
                    c.option(
                        ChannelOption.CONNECT_TIMEOUT_MILLIS, Math.toIntExact(limit.toMillis())))
            .set(
                "read-timeout",
                binder.bind("spring.http.clients.read-timeout", Duration.class).orElse(null),
                HttpClient::responseTimeout)
            .result();
    return new ReactorClientHttpConnector(transport.finish(client));
  }
}
