package io.reactorrdma.spring.internal.security;

import static io.reactorrdma.spring.internal.security.BearerTokenGuard.HEADER;
import static io.reactorrdma.spring.internal.security.BearerTokenGuard.SCHEME;

import io.reactorrdma.client.resp.CallInterceptor;
import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.resp.RespValue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolderStrategy;
import org.springframework.security.oauth2.core.OAuth2Token;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * Sends the current user's bearer token with each call that has no authorization of its own. Other
 * credentials, such as a password, are never sent. Thread-safe.
 */
public final class TokenRelay implements CallInterceptor {
  /** Where Reactor's {@code contextCapture} puts the user of the subscribing thread. */
  private static final String CAPTURED = SecurityContext.class.getName();

  private final SecurityContextHolderStrategy threads;

  public TokenRelay(BeanFactory beans) {
    threads = SecuredMethods.threadsOf(beans);
  }

  /** Returns a context with this thread's user, unless it has one already. */
  public Context capture(Context context) {
    // An event loop works for many users, and one's handler may set off another's call.
    if (Schedulers.isInNonBlockingThread()
        || context.hasKey(SecurityContext.class)
        || context.hasKey(CAPTURED)) {
      return context;
    }
    SecurityContext ofThread = threads.getContext();
    return ofThread.getAuthentication() == null ? context : context.put(CAPTURED, ofThread);
  }

  @Override
  public Publisher<RespValue> intercept(
      ServiceCall call, Function<ServiceCall, Flux<RespValue>> next) {
    if (call.headers().containsKey(HEADER)) {
      return next.apply(call);
    }
    return Flux.deferContextual(
        context -> {
          if (!context.hasKey(SecurityContext.class)) {
            SecurityContext captured = capture(Context.of(context)).getOrDefault(CAPTURED, null);
            return next.apply(as(captured == null ? null : captured.getAuthentication(), call));
          }
          return ReactiveSecurityContextHolder.getContext()
              .map(user -> as(user.getAuthentication(), call))
              .defaultIfEmpty(call)
              .flatMapMany(next);
        });
  }

  private static ServiceCall as(@Nullable Authentication user, ServiceCall call) {
    if (user instanceof BearerTokenAuthenticationToken bearer) {
      return call.header(HEADER, SCHEME + bearer.getToken());
    }
    return user != null && user.getCredentials() instanceof OAuth2Token token
        ? call.header(HEADER, SCHEME + token.getTokenValue())
        : call;
  }
}
