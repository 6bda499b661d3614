package io.reactorrdma.spring.internal.server;

import io.netty.handler.ssl.ClientAuth;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.spring.RdmaServerCustomizer;
import io.reactorrdma.spring.internal.settings.BundleSslContext;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.PropertyApplier;
import io.reactorrdma.spring.internal.settings.Transport;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The RESP server. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnPart(Part.SERVER)
@EnableConfigurationProperties(RespServerProperties.class)
final class ServerConfiguration {
  private static final String PREFIX = RespServerProperties.PREFIX;

  @Bean
  @ConditionalOnMissingBean
  RespHandler respHandler(
      RespServerProperties properties,
      ObjectProvider<Authenticator> authenticator,
      ObjectProvider<CommandSet> commands,
      ApplicationContext context) {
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
    commands.orderedStream().forEach(builder::include);
    return builder.build();
  }

  @Bean
  RespListener rdmaRespListener(
      RespServerProperties properties,
      RespHandler handler,
      ObjectProvider<RdmaServerCustomizer> customizers,
      ConfigurableApplicationContext context) {
    RespServerProperties.Ssl ssl = properties.ssl();
    ClientAuth clientAuth = ssl.clientAuth().inNetty;
    if (clientAuth != ClientAuth.NONE && ssl.bundle() == null) {
      throw new InvalidConfigurationPropertyValueException(
          PREFIX + ".ssl.client-auth",
          ssl.clientAuth(),
          "It needs TLS: set " + PREFIX + ".ssl.bundle");
    }
    Transport transport = Transport.of(Part.SERVER, PREFIX, properties, context);
    RdmaServer server =
        new PropertyApplier<>(PREFIX, RdmaServer.create().settings(transport.replacingDefaults()))
            .set("host", properties.host(), RdmaServer::host)
            .set("port", properties.port(), RdmaServer::port)
            .set("mode", transport.mode(), RdmaServer::mode)
            .set(
                "ssl.bundle",
                ssl.bundle(),
                (s, name) -> s.secure(BundleSslContext.forServer(context, name, clientAuth)))
            .customize(customizers, RdmaServerCustomizer::customize);
    // A customizer's mode yields to the switch too.
    TransportMode mode = Part.SERVER.allow(server.configuration().mode(), context.getEnvironment());
    return new RespListener(server.mode(mode).handle(handler), context.getEnvironment());
  }

  private static void requirePositive(String name, @Nullable Integer value) {
    if (value != null && value < 1) {
      throw new InvalidConfigurationPropertyValueException(
          PREFIX + "." + name, value, "It must be at least 1");
    }
  }
}
