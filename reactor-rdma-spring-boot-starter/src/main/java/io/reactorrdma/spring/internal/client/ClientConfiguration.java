package io.reactorrdma.spring.internal.client;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.CallInterceptor;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.spring.RdmaClientCustomizer;
import io.reactorrdma.spring.RespClientCustomizer;
import io.reactorrdma.spring.internal.security.TokenRelay;
import io.reactorrdma.spring.internal.settings.BundleSslContext;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Libraries;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.PropertyApplier;
import io.reactorrdma.spring.internal.settings.Transport;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.Assert;
import org.springframework.util.CollectionUtils;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Flux;

/** The client beans. None connects before it is used. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(RdmaProperties.class)
class ClientConfiguration {
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnPart(Part.CLIENT)
  @EnableConfigurationProperties(RespClientProperties.class)
  static final class Primary {
    @Bean
    @ConditionalOnMissingBean
    RdmaClient rdmaClient(RespClientProperties properties, ApplicationContext context) {
      return transport(RespClientProperties.PREFIX, properties, context);
    }

    @Bean(destroyMethod = "dispose")
    @ConditionalOnMissingBean
    RespClient respClient(
        RespClientProperties properties, RdmaClient transport, ApplicationContext context) {
      return client(RespClientProperties.PREFIX, properties, transport, context);
    }
  }

  @Bean
  @ConditionalOnPart(Part.NAMED_CLIENTS)
  NamedClients rdmaNamedClients(ApplicationContext context) {
    Map<String, RespClient> clients = new HashMap<>();
    // Bound again, since RdmaProperties must ignore unknown names and so would miss a typo.
    Binder.get(context.getEnvironment())
        .bind(
            NamedClients.PREFIX,
            Bindable.mapOf(String.class, RespClientProperties.class),
            new NoUnboundElementsBindHandler(
                BindHandler.DEFAULT, new UnboundElementsSourceFilter()))
        .orElse(Map.of())
        .forEach(
            (name, properties) -> {
              String prefix = NamedClients.PREFIX + "." + name;
              RdmaClient transport = transport(prefix, properties, context);
              clients.put(name, client(prefix, properties, transport, context));
            });
    return new NamedClients(Map.copyOf(clients));
  }

  private static RdmaClient transport(
      String prefix, RespClientProperties properties, ApplicationContext context) {
    Transport transport = Transport.of(Part.CLIENT, prefix, properties, context);
    RdmaClient plain = RdmaClient.create().settings(transport.replacingDefaults());
    RdmaClient client =
        transport
            .applyTo(plain, RdmaClient::mode, RdmaClient::fallbackAfter)
            .set("host", properties.host(), RdmaClient::host)
            .set("port", properties.port(), RdmaClient::port)
            .set(
                "ssl.bundle",
                properties.ssl().bundle(),
                (c, name) -> c.secure(BundleSslContext.forClient(context, name)))
            .customize(
                context.getBeanProvider(RdmaClientCustomizer.class),
                RdmaClientCustomizer::customize);
    // A customizer's mode yields to the switch too.
    return client.mode(Part.CLIENT.allow(client.configuration().mode(), context.getEnvironment()));
  }

  private static RespClient client(
      String prefix,
      RespClientProperties properties,
      RdmaClient transport,
      ApplicationContext context) {
    RespClient.Builder builder =
        new PropertyApplier<>(prefix, RespClient.builder(transport))
            .set(
                "addresses",
                properties.addresses(),
                (b, all) -> all.isEmpty() ? b : b.addresses(all.toArray(String[]::new)))
            .set("database", properties.database(), RespClient.Builder::database)
            .set("name", properties.name(), RespClient.Builder::name)
            .set("timeout", properties.timeout(), RespClient.Builder::timeout)
            .set("max-retries", properties.maxRetries(), RespClient.Builder::maxRetries)
            .set(
                "discovery.service",
                properties.discovery().service(),
                (b, service) -> b.addresses(discovered(service, properties, context)))
            // The relay comes first, while the call is still on its caller's thread.
            .set(
                "relay-token",
                properties.relayToken(),
                (b, relays) -> relays ? b.interceptor(relay(context)) : b)
            .result();
    interceptors(prefix, properties.interceptors(), context).forEach(builder::interceptor);
    String user = properties.username();
    String password = properties.password();
    if (StringUtils.hasLength(password)) {
      builder.credentials(StringUtils.hasLength(user) ? user : "default", password);
    } else if (StringUtils.hasLength(user)) {
      throw new InvalidConfigurationPropertyValueException(
          prefix + ".username", user, "A user needs a password: set " + prefix + ".password");
    }
    context
        .getBeanProvider(RespClientCustomizer.class)
        .orderedStream()
        .forEach(customizer -> customizer.customize(builder));
    return builder.build();
  }

  private static Flux<List<String>> discovered(
      String service, RespClientProperties properties, ApplicationContext context) {
    Duration interval = properties.discovery().interval();
    Assert.isTrue(
        Libraries.DISCOVERY, "Spring Cloud is not on the class path. Add your registry's starter");
    Assert.isTrue(
        CollectionUtils.isEmpty(properties.addresses()),
        "The client has addresses too. Remove one of the two properties");
    Assert.isTrue(interval.toMillis() > 0, "Its discovery.interval must be at least 1 ms");
    return new DiscoveredAddresses(service, properties.discovery().port(), context).every(interval);
  }

  private static CallInterceptor relay(ApplicationContext context) {
    Assert.isTrue(
        Libraries.RESOURCE_SERVER, "It needs spring-boot-starter-security-oauth2-resource-server");
    return new TokenRelay(context);
  }

  private static List<CallInterceptor> interceptors(
      String prefix, @Nullable List<String> names, ApplicationContext context) {
    if (names == null) {
      return context.getBeanProvider(CallInterceptor.class).orderedStream().toList();
    }
    List<String> known = List.of(context.getBeanNamesForType(CallInterceptor.class));
    if (!known.containsAll(names)) {
      throw new InvalidConfigurationPropertyValueException(
          prefix + ".interceptors", names, "The CallInterceptor beans are " + known);
    }
    return names.stream().map(name -> context.getBean(name, CallInterceptor.class)).toList();
  }
}
