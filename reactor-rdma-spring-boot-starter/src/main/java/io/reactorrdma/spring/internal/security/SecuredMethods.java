package io.reactorrdma.spring.internal.security;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.service.RespServices;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolderStrategy;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** What {@code @PreAuthorize} and its like need around a controller's method. */
public final class SecuredMethods {
  private SecuredMethods() {}

  /** Returns settings that lend a method's thread the user in the call's Reactor context. */
  public static RespServices addTo(RespServices services, BeanFactory beans) {
    SecurityContextHolderStrategy threads = threadsOf(beans);
    return services.threadScope(context -> lend(context, threads));
  }

  static SecurityContextHolderStrategy threadsOf(BeanFactory beans) {
    return beans
        .getBeanProvider(SecurityContextHolderStrategy.class)
        .getIfUnique(SecurityContextHolder::getContextHolderStrategy);
  }

  private static AutoCloseable lend(ContextView context, SecurityContextHolderStrategy threads) {
    if (!context.hasKey(SecurityContext.class)) {
      return () -> {};
    }
    // The thread may not wait, so a user who is not known yet counts as none.
    CompletableFuture<SecurityContext> known =
        ReactiveSecurityContextHolder.getContext().contextWrite(context).toFuture();
    SecurityContext ofCall = known.getNow(null);
    known.cancel(false);
    Supplier<SecurityContext> former = threads.getDeferredContext();
    threads.setContext(ofCall != null ? ofCall : threads.createEmptyContext());
    return () -> threads.setDeferredContext(former);
  }

  /** Gives a refusal the name of HTTP's status as its code, and leaves other errors alone. */
  public static Mono<RespException> refusal(Request request, Throwable error) {
    if (error instanceof AccessDeniedException) {
      return Mono.just(new RespException("FORBIDDEN access is denied"));
    }
    return error instanceof AuthenticationException
            && !(error instanceof AuthenticationServiceException)
        ? Mono.just(new RespException("UNAUTHORIZED the method needs a known user"))
        : Mono.empty();
  }
}
