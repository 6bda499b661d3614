package io.reactorrdma.server.resp;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.metrics.internal.CommandObservations;
import io.reactorrdma.resp.RespValue;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** A route's handler with one interceptor around it. Immutable. */
record Intercepted(RequestInterceptor interceptor, Function<Request, ?> handler, boolean streams)
    implements Function<Request, Object> {

  @Override
  @SuppressWarnings("ReferenceEquality")
  public Object apply(Request request) {
    Flux<RespValue> next = Flux.deferContextual(context -> onLoop(request, context));
    Publisher<RespValue> given =
        requireNonNull(interceptor.intercept(request, next), "An interceptor returned null");
    if (given == next) {
      return handler.apply(request);
    } else if (streams) {
      return Flux.from(given);
    }
    // Not next(), whose cancel would keep the interceptor from seeing the completion.
    return given instanceof Mono<?> ? given : Flux.from(given).singleOrEmpty();
  }

  private Publisher<RespValue> onLoop(Request request, ContextView context) {
    EventLoop loop = request.session().owner.channel.eventLoop();
    return loop.inEventLoop()
        ? call(request, context)
        : Flux.defer(() -> call(request, context))
            .subscribeOn(Schedulers.fromExecutor(loop), false);
  }

  @SuppressWarnings("unchecked") // The builder's methods take no handler of anything else.
  private Publisher<RespValue> call(Request request, ContextView context) {
    request.context = Context.of(context);
    try {
      Object result =
          context.hasKey(CommandObservations.KEY)
              ? CommandObservations.within(context, () -> handler.apply(request))
              : handler.apply(request);
      if (result instanceof RespValue reply) {
        return Mono.just(reply);
      }
      return result == null ? Mono.empty() : (Publisher<RespValue>) result;
    } catch (Throwable thrown) {
      // Reactor would let an Error through, and the request would get no answer.
      return Mono.error(thrown);
    }
  }
}
