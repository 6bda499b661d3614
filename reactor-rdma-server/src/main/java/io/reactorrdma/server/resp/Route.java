package io.reactorrdma.server.resp;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.metrics.internal.CommandProbe.Operation;
import io.reactorrdma.metrics.internal.CommandProbe.Outcome;
import io.reactorrdma.metrics.internal.CommandProbe.Sample;
import io.reactorrdma.metrics.internal.CommandProbe.Subject;
import io.reactorrdma.resp.RespValue;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * What to do with a command. Immutable.
 *
 * @param name as {@link #nameOf} spells it
 * @param arity the number of words, name included; if negative, the least number
 * @param handler gives a RespValue if the route is immediate, and otherwise a Mono of one
 * @param stream gives a Flux to a caller who wants a stream; null if that caller gets the one reply
 */
record Route(
    String name,
    int arity,
    Kind kind,
    Function<Request, ?> handler,
    @Nullable Function<Request, ?> stream,
    Operation operation) {
  private static final Pattern NAME = Pattern.compile("[!-{}~]+( [!-{}~]+)?");

  enum Kind {
    IMMEDIATE,
    SEQUENTIAL,
    CONCURRENT
  }

  static Route immediate(String name, int arity, Function<Request, RespValue> handler) {
    return new Route(name, arity, Kind.IMMEDIATE, handler, null, Operation.UNNAMED);
  }

  /** Spells a user's name in lower case, with a bar before a subcommand. */
  static String nameOf(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "A command's name is one or two words of ASCII with no '|', not '" + name + "'");
    }
    return name.toLowerCase(Locale.ROOT).replace(' ', '|');
  }

  /** Returns the first word of the name. */
  String command() {
    return name.split("\\|", 2)[0];
  }

  boolean accepts(int words) {
    return arity > 0 ? words == arity : words >= -arity;
  }

  boolean concurrent() {
    return kind == Kind.CONCURRENT;
  }

  @SuppressWarnings("NullAway") // A handler's null is passed on, and reported with the reply.
  Route withStream(Function<Request, ? extends Publisher<?>> values) {
    return new Route(
        name,
        arity,
        kind,
        handler,
        values.andThen(v -> v == null ? null : Flux.from(v)),
        operation);
  }

  Route named(Operation named) {
    return new Route(name, arity, kind, handler, stream, named);
  }

  /** Returns this route with interceptors around its handlers, the first of them outermost. */
  Route intercepted(List<RequestInterceptor> interceptors) {
    Function<Request, ?> single = handler;
    Function<Request, ?> many = stream;
    for (int i = interceptors.size() - 1; i >= 0; i--) {
      single = new Intercepted(interceptors.get(i), single, false);
      many = many == null ? null : new Intercepted(interceptors.get(i), many, true);
    }
    return new Route(name, arity, kind, single, many, operation);
  }

  /** Returns this route with its handlers measured under a tag. */
  Route probed(String tag, CommandProbe probe) {
    Function<Request, ?> probedStream = stream == null ? null : probed(stream, tag, probe);
    return new Route(name, arity, kind, probed(handler, tag, probe), probedStream, operation);
  }

  @SuppressWarnings("NullAway") // As in withStream.
  private Function<Request, ?> probed(
      Function<Request, ?> handler, String tag, CommandProbe probe) {
    return request -> {
      Subject subject =
          new Subject(tag, operation, TransportKind.of(request.session().owner.channel));
      Sample sample =
          probe.start(subject, Context.empty(), request.isServiceCall() ? request.headers() : null);
      if (request.isServiceCall()) {
        request.context = sample.addTo(Context.of(request.context()));
      }
      Object result;
      try {
        result = sample.within(() -> handler.apply(request));
      } catch (Throwable error) {
        sample.stop(subject, Outcome.ERROR, error);
        throw error;
      }
      if (result == null || result instanceof RespValue) {
        sample.stop(subject, isError(result) ? Outcome.ERROR : Outcome.SUCCESS, null);
        return result;
      }
      BiConsumer<Outcome, @Nullable Throwable> stop =
          (how, error) -> sample.stop(subject, how, error);
      return result instanceof Mono<?> reply
          ? CommandProbe.watch(reply, Route::isError, stop).contextWrite(sample::addTo)
          : CommandProbe.watch((Flux<?>) result, stop).contextWrite(sample::addTo);
    };
  }

  private static boolean isError(@Nullable Object reply) {
    return reply == null
        || reply instanceof RespValue.SimpleError
        || reply instanceof RespValue.BulkError;
  }
}
