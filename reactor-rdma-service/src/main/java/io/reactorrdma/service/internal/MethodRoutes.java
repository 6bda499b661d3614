package io.reactorrdma.service.internal;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.metrics.internal.CommandObservations;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.lang.reflect.Type;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Makes routes of methods. Immutable. */
public final class MethodRoutes {
  private final Codecs codecs;
  private final int maxElements;
  private final String limitName;

  /** Takes the most elements that a Flux may have as one reply, and the name of that setting. */
  public MethodRoutes(Codecs codecs, int maxElements, String limitName) {
    this.codecs = codecs;
    this.maxElements = maxElements;
    this.limitName = limitName;
  }

  /** Adds a method's route, or throws an {@link IllegalArgumentException} if it cannot have one. */
  public void add(RespHandler.Builder builder, ServedMethod served) {
    String command = served.command;
    MethodParameters parameters =
        new MethodParameters(served.method, served.owner, command, codecs);
    Result result = Result.of(served.method, served.owner);
    Function<@Nullable Object, RespValue> reply = new Replies(codecs).writerOf(result.value());
    Function<Request, @Nullable Object> call = request -> served.invoke(parameters.read(request));
    Function<Request, Mono<RespValue>> handler;
    Function<Request, Flux<RespValue>> stream = null;
    if (result.kind() == Result.Kind.STREAM) {
      Function<Request, Flux<RespValue>> elements =
          elements(
              served,
              request -> Flux.from(publisher(call.apply(request), result.value())).map(reply));
      stream = elements;
      handler = request -> collect(elements.apply(request));
    } else if (result.kind() == Result.Kind.PLAIN) {
      handler = single(served, request -> Mono.just(reply.apply(call.apply(request))));
    } else {
      RespValue empty = reply.apply(null);
      handler =
          single(
              served,
              request ->
                  Mono.from(publisher(call.apply(request), result.value()))
                      .map(reply)
                      .defaultIfEmpty(empty));
    }

    if (served.concurrent) {
      builder.concurrent(command, parameters.arity(), handler);
    } else if (result.kind() != Result.Kind.PLAIN
        || served.blocking
        || !served.recoveries.isEmpty()) {
      builder.command(command, parameters.arity(), handler);
    } else {
      builder.immediate(command, parameters.arity(), call.andThen(reply));
    }
    if (stream != null) {
      builder.streaming(command, stream);
    }
    builder.describe(command, parameters.summary() + " -> " + result, parameters.docs());
  }

  private static Function<Request, Mono<RespValue>> single(
      ServedMethod served, Function<Request, Mono<RespValue>> handler) {
    if (!served.blocking && served.recoveries.isEmpty()) {
      return handler;
    }
    Function<Request, Flux<RespValue>> elements = elements(served, handler.andThen(Mono::flux));
    return request -> elements.apply(request).single();
  }

  /** Moves a blocking handler off the event loop, and passes failures to the recoveries. */
  private static Function<Request, Flux<RespValue>> elements(
      ServedMethod served, Function<Request, Flux<RespValue>> handler) {
    if (!served.blocking && served.recoveries.isEmpty()) {
      return handler;
    }
    return request -> {
      Flux<RespValue> values =
          Flux.deferContextual(context -> observed(context, () -> handler.apply(request)));
      for (ServedMethod.Recovery recovery : served.recoveries) {
        values = values.onErrorResume(error -> recovery.apply(request, error));
      }
      return served.blocking ? values.subscribeOn(Schedulers.boundedElastic()) : values;
    };
  }

  /** Makes the call's observation the thread's own, so that what the method calls is traced. */
  private static Flux<RespValue> observed(ContextView context, Supplier<Flux<RespValue>> handler) {
    return context.hasKey(CommandObservations.KEY)
        ? requireNonNull(CommandObservations.within(context, handler))
        : handler.get();
  }

  private static Publisher<?> publisher(@Nullable Object returned, Type value) {
    return returned instanceof CompletionStage<?> later
        ? Mono.fromCompletionStage(later)
        : (Publisher<?>)
            requireNonNull(
                returned, () -> "Return an empty publisher of " + Types.name(value) + ", not null");
  }

  private Mono<RespValue> collect(Flux<RespValue> elements) {
    return elements
        .take(maxElements + 1L)
        .collectList()
        .map(
            all -> {
              if (all.size() > maxElements) {
                throw new RespException(
                    "ERR the reply has more than %d elements; raise %s"
                        .formatted(maxElements, limitName));
              }
              return RespValue.array(all);
            });
  }
}
