package io.reactorrdma.spring.internal.server;

import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.RequestInterceptor;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.RespServices;
import io.reactorrdma.spring.RespServicesCustomizer;
import io.reactorrdma.spring.internal.security.BearerTokenGuard;
import io.reactorrdma.spring.internal.server.RespServerProperties.BearerToken;
import io.reactorrdma.spring.internal.settings.ApplicationCodecs;
import io.reactorrdma.spring.internal.settings.Libraries;
import io.reactorrdma.spring.internal.settings.PropertyApplier;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** What the RESP server serves. The test slice has this without the server. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(RespServerProperties.class)
public final class HandlerConfiguration {
  private static final String PREFIX = RespServerProperties.PREFIX;

  HandlerConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  RespHandler respHandler(
      RespServerProperties properties,
      ObjectProvider<Authenticator> authenticator,
      ObjectProvider<CommandSet> commands,
      ObjectProvider<RequestInterceptor> interceptors,
      ObjectProvider<RespServicesCustomizer> customizers,
      ApplicationContext context) {
    if (properties.maxReplyElements() < 1) {
      throw new InvalidConfigurationPropertyValueException(
          PREFIX + ".max-reply-elements", properties.maxReplyElements(), "It must be at least 1");
    }
    ApplicationCodecs codecs = new ApplicationCodecs(context);
    RespServices services =
        new PropertyApplier<>(PREFIX, ControllerCommands.checking(codecs.services(), context))
            .set(
                "max-blocking-calls", properties.maxBlockingCalls(), RespServices::maxBlockingCalls)
            .set("max-queued-calls", properties.maxQueuedCalls(), RespServices::maxQueuedCalls)
            .customize(customizers, RespServicesCustomizer::customize);
    RespHandler.Builder builder =
        new PropertyApplier<>(PREFIX, RespHandler.builder())
            .set(
                "password",
                properties.password(),
                (b, secret) -> b.authenticator(Authenticator.password(secret)))
            .result()
            .include(
                new ControllerCommands(context, services, codecs, properties.maxReplyElements()));
    authenticator.ifAvailable(builder::authenticator);
    // First, so that the application's interceptors know the user.
    guard(
            properties,
            properties.password() != null || authenticator.getIfAvailable() != null,
            context)
        .ifPresent(builder::include);
    interceptors.orderedStream().forEach(builder::interceptor);
    commands.orderedStream().forEach(builder::include);
    return builder.build();
  }

  private static Optional<CommandSet> guard(
      RespServerProperties properties, boolean hasLogin, ApplicationContext context) {
    BearerToken stated = properties.bearerToken();
    if (stated == BearerToken.IGNORED) {
      return Optional.empty();
    }
    boolean required = stated == null ? !hasLogin : stated == BearerToken.REQUIRED;
    Optional<CommandSet> guard =
        Libraries.RESOURCE_SERVER ? BearerTokenGuard.of(context, required) : Optional.empty();
    if (guard.isEmpty() && stated != null) {
      throw new InvalidConfigurationPropertyValueException(
          PREFIX + ".bearer-token",
          stated,
          "Nothing can check a token. Add spring-boot-starter-security-oauth2-resource-server, and"
              + " a JWT decoder, a token introspector or a respAuthenticationManager as a bean");
    }
    return guard;
  }
}
