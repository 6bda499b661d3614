package io.reactorrdma.spring;

import io.netty.handler.ssl.ClientAuth;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.spring.internal.properties.Conditions;
import io.reactorrdma.spring.internal.properties.PropertyApplier;
import io.reactorrdma.spring.internal.properties.Switch;
import io.reactorrdma.spring.internal.server.ControllerCommands;
import io.reactorrdma.spring.internal.server.RespListener;
import io.reactorrdma.spring.internal.ssl.BundleSslContext;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;

/** The RESP server. */
@Configuration(proxyBeanMethods = false)
@Conditional(Conditions.OnServer.class)
@EnableConfigurationProperties(RespServerProperties.class)
final class ServerConfiguration {
  private static final String PREFIX = RespServerProperties.PREFIX;

  @Bean
  @ConditionalOnMissingBean
  RespHandler respHandler(
      RespServerProperties properties,
      ApplicationContext context,
      ObjectProvider<Authenticator> authenticator,
      ObjectProvider<CommandSet> commandSets) {
    requirePositive("max-reply-elements", properties.maxReplyElements());
    requirePositive("max-blocking-calls", properties.maxBlockingCalls());
    RespHandler.Builder builder =
        new PropertyApplier<>(PREFIX, RespHandler.builder())
            .set(
                "password",
                properties.password(),
                (b, secret) -> b.authenticator(Authenticator.password(secret)))
            .result()
            .include(
                new ControllerCommands(
                    context, properties.maxReplyElements(), properties.maxBlockingCalls()));
    authenticator.ifAvailable(builder::authenticator);
    commandSets.orderedStream().forEach(builder::include);
    return builder.build();
  }

  @Bean
  RespListener rdmaRespListener(
      RespServerProperties properties,
      RdmaSettings settings,
      RespHandler handler,
      ObjectProvider<SslBundles> bundles,
      ObjectProvider<RdmaServerCustomizer> customizers,
      ConfigurableEnvironment environment) {
    ClientAuth clientAuth = clientAuth(properties.ssl());
    RdmaServer server =
        new PropertyApplier<>(PREFIX, RdmaServer.create().settings(defaults -> settings))
            .set("host", properties.host(), RdmaServer::host)
            .set("port", properties.port(), RdmaServer::port)
            .set("mode", properties.mode(), RdmaServer::mode)
            .set(
                "ssl.bundle",
                properties.ssl().bundle(),
                (s, name) ->
                    s.secure(BundleSslContext.forServer(bundles.getObject(), name, clientAuth)))
            .result();
    for (RdmaServerCustomizer customizer : customizers.orderedStream().toList()) {
      server = customizer.customize(server);
    }
    return new RespListener(
        server.mode(Switch.ALL.apply(server.configuration().mode(), environment)).handle(handler),
        environment);
  }

  private static void requirePositive(String name, @Nullable Integer value) {
    if (value != null && value < 1) {
      throw new InvalidConfigurationPropertyValueException(
          PREFIX + "." + name, value, "It must be at least 1");
    }
  }

  private static ClientAuth clientAuth(RespServerProperties.Ssl ssl) {
    ClientAuth clientAuth =
        switch (ssl.clientAuth()) {
          case NONE -> ClientAuth.NONE;
          case WANT -> ClientAuth.OPTIONAL;
          case NEED -> ClientAuth.REQUIRE;
        };
    if (clientAuth != ClientAuth.NONE && ssl.bundle() == null) {
      throw new InvalidConfigurationPropertyValueException(
          PREFIX + ".ssl.client-auth",
          ssl.clientAuth(),
          "It needs TLS: set " + PREFIX + ".ssl.bundle");
    }
    return clientAuth;
  }
}
