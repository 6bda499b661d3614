package io.reactorrdma.client.resp;

import io.reactorrdma.resp.RespValue;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * Runs around a client's service calls: single calls, streams and uploads.
 *
 * <pre>{@code
 * builder.interceptor((call, next) ->
 *     tokens.current().flatMapMany(token -> next.apply(call.header("token", token))));
 * }</pre>
 */
@FunctionalInterface
public interface CallInterceptor {
  /**
   * Makes a call, or answers in its place. It is called at each subscription, on the thread that
   * subscribes, which may be an event loop. {@link Flux#deferContextual} reads the caller's
   * context.
   *
   * @param next gives the reply to a call, or the elements of its stream. Each subscription runs
   *     the later interceptors and sends the call, with the caller's command and arguments and with
   *     the rest of the description that is given here
   * @return the reply or the elements
   */
  Publisher<RespValue> intercept(ServiceCall call, Function<ServiceCall, Flux<RespValue>> next);
}
