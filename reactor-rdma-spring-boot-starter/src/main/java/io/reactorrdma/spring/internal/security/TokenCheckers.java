package io.reactorrdma.spring.internal.security;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationConverter;
import org.springframework.security.oauth2.server.resource.authentication.JwtReactiveAuthenticationManager;
import org.springframework.security.oauth2.server.resource.authentication.OpaqueTokenReactiveAuthenticationManager;
import org.springframework.security.oauth2.server.resource.authentication.ReactiveJwtAuthenticationConverter;
import org.springframework.security.oauth2.server.resource.authentication.ReactiveJwtAuthenticationConverterAdapter;
import org.springframework.security.oauth2.server.resource.introspection.OpaqueTokenAuthenticationConverter;
import org.springframework.security.oauth2.server.resource.introspection.OpaqueTokenIntrospector;
import org.springframework.security.oauth2.server.resource.introspection.ReactiveOpaqueTokenAuthenticationConverter;
import org.springframework.security.oauth2.server.resource.introspection.ReactiveOpaqueTokenIntrospector;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Finds the beans with which the application checks bearer tokens, as a resource server does for
 * HTTP. The blocking kinds may fetch keys or ask a server, so they run off the event loop.
 */
final class TokenCheckers {
  private static final String OWN_BEAN = "respAuthenticationManager";

  private TokenCheckers() {}

  /** Returns null if the application has none. */
  static @Nullable ReactiveAuthenticationManager find(BeanFactory beans) {
    if (beans.containsBean(OWN_BEAN)) {
      return beans.getBean(OWN_BEAN, ReactiveAuthenticationManager.class);
    }
    ReactiveAuthenticationManager jwt =
        ClassUtils.isPresent(
                "org.springframework.security.oauth2.jwt.JwtDecoder",
                TokenCheckers.class.getClassLoader())
            ? Jwts.find(beans)
            : null;
    return jwt != null ? jwt : opaque(beans);
  }

  private static @Nullable ReactiveAuthenticationManager opaque(BeanFactory beans) {
    ReactiveOpaqueTokenIntrospector introspector =
        beans.getBeanProvider(ReactiveOpaqueTokenIntrospector.class).getIfAvailable();
    if (introspector == null) {
      OpaqueTokenIntrospector blocking =
          beans.getBeanProvider(OpaqueTokenIntrospector.class).getIfAvailable();
      if (blocking == null) {
        return null;
      }
      introspector = token -> offTheLoop(() -> blocking.introspect(token));
    }
    var manager = new OpaqueTokenReactiveAuthenticationManager(introspector);
    beans
        .getBeanProvider(OpaqueTokenAuthenticationConverter.class)
        .ifAvailable(
            blocking ->
                manager.setAuthenticationConverter(
                    (token, user) -> offTheLoop(() -> blocking.convert(token, user))));
    beans
        .getBeanProvider(ReactiveOpaqueTokenAuthenticationConverter.class)
        .ifAvailable(manager::setAuthenticationConverter);
    return manager;
  }

  private static <T> Mono<T> offTheLoop(Callable<T> work) {
    return Mono.fromCallable(work).subscribeOn(Schedulers.boundedElastic());
  }

  /** Loaded only if JWTs are there. */
  private static final class Jwts {
    static @Nullable ReactiveAuthenticationManager find(BeanFactory beans) {
      ReactiveJwtDecoder decoder = beans.getBeanProvider(ReactiveJwtDecoder.class).getIfAvailable();
      if (decoder == null) {
        JwtDecoder blocking = beans.getBeanProvider(JwtDecoder.class).getIfAvailable();
        if (blocking == null) {
          return null;
        }
        decoder = token -> offTheLoop(() -> blocking.decode(token));
      }
      JwtReactiveAuthenticationManager manager = new JwtReactiveAuthenticationManager(decoder);
      beans
          .getBeanProvider(JwtAuthenticationConverter.class)
          .ifAvailable(
              plain ->
                  manager.setJwtAuthenticationConverter(
                      new ReactiveJwtAuthenticationConverterAdapter(plain)));
      beans
          .getBeanProvider(ReactiveJwtAuthenticationConverter.class)
          .ifAvailable(manager::setJwtAuthenticationConverter);
      return manager;
    }
  }
}
