package io.reactorrdma.server.resp;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.metrics.internal.CommandProbe.Outcome;
import io.reactorrdma.metrics.internal.CommandProbe.Sample;
import io.reactorrdma.metrics.internal.CommandProbe.Subject;
import io.reactorrdma.resp.RespValue;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Puts probes around routes. With no probe, a route stays as it is and so pays nothing. */
final class ProbedRoutes {
  private ProbedRoutes() {}

  static Route around(Route route, String tag, List<CommandProbe> probes) {
    Route probed = route;
    for (CommandProbe probe : probes) {
      probed =
          probed instanceof Route.Immediate immediate
              ? around(immediate, tag, probe)
              : around((Route.Deferred) probed, tag, probe);
    }
    return probed;
  }

  // A handler that returns null is reported where the reply is written, so null is passed on.

  @SuppressWarnings("NullAway")
  private static Route around(Route.Immediate route, String tag, CommandProbe probe) {
    return new Route.Immediate(
        route.name(),
        route.arity(),
        request -> {
          Subject subject = subject(tag, request);
          Sample sample = probe.start(subject, Context.empty(), request.headers);
          RespValue reply = call(route.handler(), request, subject, sample);
          if (reply != null) {
            sample.stop(subject, isError(reply) ? Outcome.ERROR : Outcome.SUCCESS, null);
          }
          return reply;
        });
  }

  @SuppressWarnings("NullAway")
  private static Route around(Route.Deferred route, String tag, CommandProbe probe) {
    Route.Stream stream = route.stream();
    return new Route.Deferred(
        route.name(),
        route.arity(),
        route.concurrent(),
        request -> {
          Subject subject = subject(tag, request);
          Sample sample = probe.start(subject, Context.empty(), request.headers);
          Mono<? extends RespValue> reply = call(route.handler(), request, subject, sample);
          return reply == null
              ? null
              : CommandProbe.watch(
                      reply,
                      ProbedRoutes::isError,
                      (outcome, error) -> sample.stop(subject, outcome, error))
                  .contextWrite(sample::addTo);
        },
        stream == null ? null : around(stream, tag, probe));
  }

  @SuppressWarnings("NullAway")
  private static Route.Stream around(Route.Stream stream, String tag, CommandProbe probe) {
    return request -> {
      Subject subject = subject(tag, request);
      Sample sample = probe.start(subject, Context.empty(), request.headers);
      Publisher<? extends RespValue> values = call(stream, request, subject, sample);
      return values == null
          ? null
          : CommandProbe.watch(
                  Flux.from(values), (outcome, error) -> sample.stop(subject, outcome, error))
              .contextWrite(sample::addTo);
    };
  }

  /** Calls a handler, and stops the sample if that throws or gives nothing. */
  private static <T> @Nullable T call(
      Function<Request, ? extends T> handler, Request request, Subject subject, Sample sample) {
    T result;
    try {
      result = sample.within(() -> handler.apply(request));
    } catch (Throwable error) {
      sample.stop(subject, Outcome.ERROR, error);
      throw error;
    }
    if (result == null) {
      sample.stop(subject, Outcome.ERROR, null);
    }
    return result;
  }

  private static Subject subject(String tag, Request request) {
    return new Subject(tag, TransportKind.of(request.session().owner.channel));
  }

  private static boolean isError(RespValue reply) {
    return reply instanceof RespValue.SimpleError || reply instanceof RespValue.BulkError;
  }
}
