package io.reactorrdma.spring.internal.web;

import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.Transport;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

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
   * @param moves Whether Boot's own server lets clients in mode auto move to any card. It then runs
   *     on this library's loops.
   */
  @ConfigurationProperties(prefix = PREFIX, ignoreUnknownFields = false)
  record WebFluxProperties(
      @DefaultValue("false") boolean enabled,
      @Nullable String host,
      @Nullable Integer port,
      @DefaultValue("true") boolean moves) {}

  /**
   * Has Boot's own server answer greetings, so that clients in mode auto move from any address that
   * reaches it. The RDMA port stays with the second server.
   */
  @Bean
  WebServerFactoryCustomizer<NettyReactiveWebServerFactory> rdmaWebFluxGreetings(
      Environment environment, WebFluxProperties properties, RdmaSettings settings) {
    return factory -> {
      if (properties.moves() && Part.WEBFLUX.isOn(environment)) {
        WebFluxListener.runOn(factory, RdmaLoopResources.create(settings).mode(TransportMode.AUTO));
        factory.addServerCustomizers(
            server ->
                server
                    .option(RdmaChannelOption.LISTEN_ON_RDMA, false)
                    .option(RdmaChannelOption.BUDGET_PERCENT, Transport.SERVER_BUDGET_PERCENT));
      }
    };
  }

  @Bean
  WebFluxListener rdmaWebFluxListener(
      ConfigurableApplicationContext context, WebFluxProperties properties, RdmaSettings settings) {
    return new WebFluxListener(context, properties, settings);
  }
}
