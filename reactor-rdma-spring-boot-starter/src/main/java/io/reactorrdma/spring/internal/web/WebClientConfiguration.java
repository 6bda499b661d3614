package io.reactorrdma.spring.internal.web;

import io.netty.channel.ChannelOption;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaConnectionProvider;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.spring.RdmaHttpClientCustomizer;
import io.reactorrdma.spring.internal.settings.BundleSslContext;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.PropertyApplier;
import io.reactorrdma.spring.internal.settings.Transport;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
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
@ConditionalOnPart(Part.WEBCLIENT)
@EnableConfigurationProperties(WebClientProperties.class)
@Import(HttpGroupsConfiguration.class)
final class WebClientConfiguration {
  private static final String PREFIX = WebClientProperties.PREFIX;

  private final WebClientProperties properties;
  private final ApplicationContext context;
  private final ObjectProvider<RdmaHttpClientCustomizer> customizers;
  private final Transport transport;
  private final RdmaLoopResources loops;

  WebClientConfiguration(
      WebClientProperties properties,
      ObjectProvider<RdmaHttpClientCustomizer> customizers,
      ApplicationContext context) {
    this.customizers = customizers;
    this.properties = properties;
    this.context = context;
    this.transport = Transport.of(Part.WEBCLIENT, PREFIX, properties, context);
    RdmaLoopResources plain = RdmaLoopResources.create(transport.settings());
    this.loops =
        transport
            .applyTo(plain, RdmaLoopResources::mode, RdmaLoopResources::fallbackAfter)
            .result();
  }

  @Bean(defaultCandidate = false, destroyMethod = "dispose")
  ConnectionProvider rdmaHttpConnections() {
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

  private static ConnectionProvider.Builder closeWhenIdle(
      ConnectionProvider.Builder pool, Duration idle) {
    if (idle.toMillis() < 1) {
      throw new IllegalArgumentException("It must be at least 1ms");
    }
    // The newest is lent first, so that those which a burst has left over become idle.
    return pool.lifo().evictInBackground(Duration.ofSeconds(1)).maxIdleTime(idle);
  }

  @Bean(defaultCandidate = false)
  ClientHttpConnector rdmaClientHttpConnector(
      @Qualifier("rdmaHttpConnections") ConnectionProvider pool) {
    HttpClient client =
        new PropertyApplier<>("spring.http.clients", HttpClient.create(pool))
            .set(
                "connect-timeout",
                timeout("connect"),
                (c, limit) ->
                    c.option(
                        ChannelOption.CONNECT_TIMEOUT_MILLIS, Math.toIntExact(limit.toMillis())))
            .set("read-timeout", timeout("read"), HttpClient::responseTimeout)
            .result();
    return new ReactorClientHttpConnector(finish(client));
  }

  private @Nullable Duration timeout(String kind) {
    String property = "spring.http.clients." + kind + "-timeout";
    return Binder.get(context.getEnvironment()).bind(property, Duration.class).orElse(null);
  }

  /** Applies the customizers, TLS unless the client has its own, and the transport. */
  HttpClient finish(HttpClient started) {
    boolean hasTls = started.configuration().sslProvider() != null;
    PropertyApplier<HttpClient> client = new PropertyApplier<>(PREFIX, started);
    HttpClient customized = client.customize(customizers, RdmaHttpClientCustomizer::customize);
    // After the customizers, since TLS must offer the protocols that they chose.
    String[] offered =
        List.of(customized.configuration().protocols()).contains(HttpProtocol.H2)
            ? new String[] {"h2", "http/1.1"}
            : new String[0];
    client.set(
        "ssl.bundle",
        hasTls ? null : properties.ssl().bundle(),
        (c, name) -> c.secure(BundleSslContext.forClient(context, name, offered)));
    HttpClient moved = client.result().runOn(loops);
    return transport.mode() == TransportMode.TCP
        ? moved
        : moved.option(RdmaChannelOption.BUDGET_PERCENT, Transport.WEBCLIENT_BUDGET_PERCENT);
  }
}
