package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * Runs around the handlers of a server's own commands: for single calls, streams and uploads, and
 * for the ordinary commands of any Valkey client, which have no headers.
 *
 * <pre>{@code
 * builder.interceptor((request, next) -> users.find(request.header("token"))
 *     .switchIfEmpty(Mono.error(new RespException("NOAUTH the token is not valid")))
 *     .flatMapMany(user -> next.contextWrite(context -> context.put(User.class, user))));
 * }</pre>
 */
@FunctionalInterface
public interface RequestInterceptor {
  /**
   * Decides how a request is answered. It is called on an event loop, and must not block. To refuse
   * the request, throw or signal a {@link RespException}.
   *
   * @param next the handler's reply, or the elements of its stream. Subscribing to it, on any
   *     thread, runs the later interceptors and the handler on the event loop
   * @return the reply or the elements. Returning {@code next} itself costs least
   */
  Publisher<RespValue> intercept(Request request, Flux<RespValue> next);
}
