package io.reactorrdma.spring;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.properties.Conditions;
import io.reactorrdma.spring.internal.properties.PropertyApplier;
import io.reactorrdma.spring.internal.properties.Switch;
import io.reactorrdma.spring.internal.ssl.BundleSslContext;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** The client beans. Neither connects before it is used. */
@Configuration(proxyBeanMethods = false)
@Conditional(Conditions.OnClient.class)
@EnableConfigurationProperties(RespClientProperties.class)
final class ClientConfiguration {
  private static final String PREFIX = RespClientProperties.PREFIX;

  @Bean
  @ConditionalOnMissingBean
  RdmaClient rdmaClient(
      RespClientProperties properties,
      RdmaSettings settings,
      ObjectProvider<SslBundles> bundles,
      ObjectProvider<RdmaClientCustomizer> customizers,
      Environment environment) {
    RdmaClient client =
        new PropertyApplier<>(PREFIX, RdmaClient.create().settings(defaults -> settings))
            .set("host", properties.host(), RdmaClient::host)
            .set("port", properties.port(), RdmaClient::port)
            .set("mode", properties.mode(), RdmaClient::mode)
            .set("fallback-after", properties.fallbackAfter(), RdmaClient::fallbackAfter)
            .set(
                "ssl.bundle",
                properties.ssl().bundle(),
                (c, name) -> c.secure(BundleSslContext.forClient(bundles.getObject(), name)))
            .result();
    for (RdmaClientCustomizer customizer : customizers.orderedStream().toList()) {
      client = customizer.customize(client);
    }
    return client.mode(Switch.ALL.apply(client.configuration().mode(), environment));
  }

  @Bean(destroyMethod = "dispose")
  @ConditionalOnMissingBean
  RespClient respClient(
      RespClientProperties properties,
      RdmaClient transport,
      ObjectProvider<RespClientCustomizer> customizers) {
    RespClient.Builder builder =
        new PropertyApplier<>(PREFIX, RespClient.builder(transport))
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
          PREFIX + ".username", user, "A user needs a password: set " + PREFIX + ".password");
    }
    customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
    return builder.build();
  }
}
