package io.reactorrdma.spring.internal.security;

import io.netty.util.Attribute;
import io.netty.util.AttributeKey;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RequestInterceptor;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.Session;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Checks the bearer token of each call, and puts its user in the handler's Reactor context. A stock
 * client cannot send a header, so it gives its connection a token with the command {@code BEARER}.
 * That token too is checked at each command, since it may expire. Thread-safe.
 */
public final class BearerTokenGuard implements RequestInterceptor, CommandSet {
  static final String HEADER = "authorization";
  static final String SCHEME = "Bearer ";

  private static final String COMMAND = "BEARER";

  /** As much as a call's headers may hold. */
  private static final int MAX_TOKEN_CHARS = 16 * 1024;

  /** Null until the connection sends a token, and empty if that was refused. */
  private static final AttributeKey<String> TOKEN =
      AttributeKey.valueOf(BearerTokenGuard.class, "token");

  private final ReactiveAuthenticationManager checker;
  private final boolean required;

  private BearerTokenGuard(ReactiveAuthenticationManager checker, boolean required) {
    this.checker = checker;
    this.required = required;
  }

  /** Returns the guard, unless the application has no way to check a token. */
  public static Optional<CommandSet> of(BeanFactory beans, boolean required) {
    return Optional.ofNullable(TokenCheckers.find(beans))
        .map(checker -> new BearerTokenGuard(checker, required));
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder.interceptor(this).command(COMMAND, 2, this::remember);
  }

  private Mono<RespValue> remember(Request request) {
    Session session = request.session();
    Attribute<String> kept = tokenOf(session);
    // A token that is refused must not leave the connection with its former user.
    if (kept.getAndSet("") == null) {
      session.onReset(() -> kept.set(null));
    }
    String token = request.string(1);
    return check(token).doOnNext(user -> kept.set(token)).thenReturn(RespValue.ok());
  }

  private static Attribute<String> tokenOf(Session session) {
    return session.connection().channel().attr(TOKEN);
  }

  @Override
  public Publisher<RespValue> intercept(Request request, Flux<RespValue> next) {
    if (COMMAND.equalsIgnoreCase(request.name())) {
      return next;
    }
    // A typed client's connection carries the calls of many users, so it has no token of its own.
    String token =
        request.isServiceCall()
            ? inHeader(request.header(HEADER))
            : tokenOf(request.session()).get();
    if (token != null && !token.isEmpty()) {
      return check(token).flatMapMany(user -> as(user, next));
    } else if (required) {
      throw unauthorized(
          request.isServiceCall()
              ? "the call has no bearer token. Give it the header 'authorization', or set the"
                  + " client's relay-token, or the server's reactor.rdma.server.bearer-token"
              : "the connection has no bearer token. Send BEARER and a token first");
    }
    return as(
        new AnonymousAuthenticationToken(
            "anonymous", "anonymousUser", AuthorityUtils.createAuthorityList("ROLE_ANONYMOUS")),
        next);
  }

  private static @Nullable String inHeader(@Nullable String header) {
    return header != null && header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
        ? header.substring(SCHEME.length()).strip()
        : null;
  }

  private static Flux<RespValue> as(Authentication user, Flux<RespValue> next) {
    return next.contextWrite(ReactiveSecurityContextHolder.withAuthentication(user));
  }

  /** A checker that is itself at fault, as when it cannot fetch keys, is the server's error. */
  private Mono<Authentication> check(String token) {
    Mono<Authentication> user =
        token.isBlank() || token.length() > MAX_TOKEN_CHARS
            ? Mono.empty()
            : checker.authenticate(new BearerTokenAuthenticationToken(token));
    return user.filter(Authentication::isAuthenticated)
        .switchIfEmpty(Mono.error(() -> unauthorized("the bearer token is not valid")))
        .onErrorMap(
            error ->
                error instanceof AuthenticationException
                    && !(error instanceof AuthenticationServiceException),
            error -> unauthorized("the bearer token is not valid: " + error.getMessage()));
  }

  private static RespException unauthorized(String why) {
    return new RespException("UNAUTHORIZED " + why.replaceAll("\\p{Cc}", " "));
  }
}
