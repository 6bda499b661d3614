package io.reactorrdma.spring.internal.client;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.spring.RdmaClientCustomizer;
import io.reactorrdma.spring.RespClientCustomizer;
import io.reactorrdma.spring.internal.settings.BundleSslContext;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.PropertyApplier;
import io.reactorrdma.spring.internal.settings.Transport;
import java.util.HashMap;
import java.util.Map;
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
import org.springframework.util.StringUtils;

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
            .result();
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
}
