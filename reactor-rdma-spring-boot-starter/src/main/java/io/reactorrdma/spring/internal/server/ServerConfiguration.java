package io.reactorrdma.spring.internal.server;

import io.netty.handler.ssl.ClientAuth;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.spring.RdmaServerCustomizer;
import io.reactorrdma.spring.internal.settings.BundleSslContext;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.PropertyApplier;
import io.reactorrdma.spring.internal.settings.Transport;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** The RESP server. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnPart(Part.SERVER)
@Import(HandlerConfiguration.class)
final class ServerConfiguration {
  private static final String PREFIX = RespServerProperties.PREFIX;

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
}
