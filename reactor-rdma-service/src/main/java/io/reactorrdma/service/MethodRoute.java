package io.reactorrdma.service;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.metrics.internal.CommandObservations;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.internal.form.Buffers;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.kotlin.Coroutines;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Exceptions;
import reactor.core.Fuseable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Answers one command with a method. Thread-safe. */
final class MethodRoute {
  /**
   * Gives the error to put in the place of a call's, or nothing to leave it. It stays a failure.
   */
  interface ErrorMapping extends BiFunction<Request, Throwable, Mono<? extends Throwable>> {}

  private final MethodCommand served;
  private final ServiceMethod method;
  private final Result result;
  private final Callers callers;
  private final boolean blocking;

  /** Whether the method has no Reactor context, and so has its call's on its thread. */
  private final boolean needsScope;

  /** The types of buffer that pass through the method's own operators. */
  private final List<Buffers> streamed;

  private final @Nullable Consumer<@Nullable Object[]> check;
  private final List<ErrorMapping> errorMappings;

  /** Throws an {@link IllegalArgumentException} if the method cannot be served. */
  MethodRoute(MethodCommand served) {
    this.served = served;
    method =
        new ServiceMethod(
            served.command, served.method, served.invocable, served.owner, served.services);
    result = method.result;
    blocking = served.mayBlock();
    needsScope = result.kind() == Result.Kind.PLAIN || result.kind() == Result.Kind.FUTURE;
    Upload upload = method.upload;
    if (upload != null && result.kind() == Result.Kind.PLAIN && !blocking) {
      throw new IllegalArgumentException(
          "It would return before its upload had come. Return a Mono, or mark it @Blocking");
    }
    streamed =
        Stream.of(result.buffers(), upload == null ? null : upload.buffers)
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    callers = new Callers(served.command, method);
    served.invocable.trySetAccessible();
    BeanValidation validation = served.services.validation;
    check =
        validation == null
            ? null
            : validation.checkOf(served.method, served.validated, served.groups);
    errorMappings = new ArrayList<>(served.errorMappings);
    if (check != null) {
      errorMappings.add(BeanValidation::refusal);
    }
  }

  void addTo(RespHandler.Builder builder) {
    // The words are counted after the signature is checked, whose error says more.
    int arity = -method.nameWords;
    boolean streams = result.kind() == Result.Kind.STREAM;
    Function<Request, Mono<RespValue>> handler = streams ? this::collect : this::single;
    if (served.concurrent) {
      builder.concurrent(served.command, arity, handler);
    } else if (result.kind() == Result.Kind.PLAIN && !blocking && errorMappings.isEmpty()) {
      builder.immediate(served.command, arity, this::answer);
    } else {
      builder.command(served.command, arity, handler);
    }
    if (streams) {
      builder.streaming(served.command, this::replies);
    }
    if (method.arguments.stream().anyMatch(argument -> argument.buffers != null)) {
      builder.bufferArguments(served.command.split(" ", 2)[0]);
    }
    builder
        .describe(served.command, method.summary(), method.docs())
        .named(
            served.command,
            Interfaces.serviceOf(served.owner, served.method),
            Interfaces.nameOf(served.method));
  }

  private RespValue answer(Request request) {
    Binding binding = callers.admit(request);
    try (Decoding decoding = new Decoding(binding.typed)) {
      return reply(request, call(request, binding, decoding, contextOf(request)), binding.typed);
    } catch (RuntimeException e) {
      throw Exceptions.propagate(method.errors.send(Exceptions.unwrap(e), binding.typed));
    }
  }

  /** Most calls have no use for theirs. */
  private ContextView contextOf(Request request) {
    return needsScope || !served.services.threadScopes.isEmpty()
        ? request.context()
        : Context.empty();
  }

  private Mono<RespValue> single(Request request) {
    Publisher<RespValue> replies = replies(request);
    return replies instanceof Mono<RespValue> one ? one : Flux.from(replies).single();
  }

  private Mono<RespValue> collect(Request request) {
    return Flux.from(replies(request))
        .take(served.maxReplyElements + 1L)
        .collectList()
        .map(
            all -> {
              if (all.size() > served.maxReplyElements) {
                throw new RespException(
                    "ERR the reply has more than %d elements; raise %s"
                        .formatted(served.maxReplyElements, served.limitName));
              }
              return RespValue.array(all);
            });
  }

  private Publisher<RespValue> replies(Request request) {
    // Before the error mappings, since the client must know the error that asks for a signature.
    Binding binding = callers.admit(request);
    if (!blocking) {
      return start(request, binding, contextOf(request));
    }
    Flux<RespValue> replies =
        Flux.deferContextual(
            context ->
                context.hasKey(CommandObservations.KEY)
                    ? requireNonNull(
                        CommandObservations.within(context, () -> start(request, binding, context)))
                    : start(request, binding, context));
    return served.services.blockingCalls.run(request, replies, MethodRoute::runWithin);
  }

  private static void runWithin(ContextView context, Runnable task) {
    try (DeadlineScope unused = lend(context)) {
      task.run();
    }
  }

  /** Gives the thread a call's context, which the calls that it makes then inherit. */
  private static DeadlineScope lend(ContextView call) {
    return DeadlineScope.open(
        own -> {
          Context both = Context.of(call).putAll(own.readOnly());
          Deadline deadline = call.getOrDefault(Deadline.class, null);
          return deadline == null ? both : deadline.addTo(both);
        });
  }

  /**
   * Gives an event loop only a call's request and deadline. The method may complete another call's
   * future there, whose continuation must not be sent with this call's identity.
   */
  private static DeadlineScope lendOnLoop(Request request, ContextView call) {
    return DeadlineScope.open(
        own -> {
          Context both = own.hasKey(Request.class) ? own : own.put(Request.class, request);
          Deadline deadline = call.getOrDefault(Deadline.class, null);
          return deadline == null ? both : deadline.addTo(both);
        });
  }

  /** Calls the method. Its arguments hold their heap and buffers until its publisher ends. */
  private Publisher<RespValue> start(Request request, Binding binding, ContextView context) {
    boolean typed = binding.typed;
    Decoding decoding = new Decoding(typed);
    try {
      Object returned = call(request, binding, decoding, context);
      if (result.kind() == Result.Kind.MONO
          && returned instanceof Fuseable.ScalarCallable<?> constant) {
        // Mono.just and its like have ended already, and need no operator.
        returned = constant.call();
      } else if (result.kind() != Result.Kind.PLAIN) {
        Publisher<RespValue> replies = repliesOf(request, returned, typed);
        Publisher<RespValue> held =
            decoding.holdsAny()
                ? Flux.using(() -> decoding, open -> replies, Decoding::close)
                : replies;
        return errorMappings.isEmpty() && method.errors.isEmpty()
            ? held
            : Flux.from(held).onErrorResume(error -> failure(request, error, typed));
      }
      Mono<RespValue> reply = Mono.just(reply(request, returned, typed));
      decoding.close();
      return reply;
    } catch (Throwable thrown) {
      // Reactor would let an Error through, and on another thread the call would get no answer.
      decoding.close();
      return failure(request, thrown, typed);
    }
  }

  /** Returns what the method returns or, for a suspend function, a Mono of that. */
  private @Nullable Object call(
      Request request, Binding binding, Decoding decoding, ContextView context) {
    Scheduler uploadOn =
        blocking && method.upload != null
            ? BlockingCalls.forUpload(context, MethodRoute::runWithin)
            : null;
    @Nullable Object[] arguments = binding.read(request, decoding, uploadOn);
    if (check != null) {
      check.accept(arguments);
    }
    if (result.suspends()) {
      return Coroutines.call(() -> invoke(arguments, context, 0), arguments);
    }
    try (DeadlineScope unused = needsScope && !blocking ? lendOnLoop(request, context) : null) {
      return invoke(arguments, context, 0);
    }
  }

  /** Invokes the method inside the user's scopes, of which so many are open. */
  private @Nullable Object invoke(@Nullable Object[] arguments, ContextView context, int opened) {
    var scopes = served.services.threadScopes;
    try {
      if (opened == scopes.size()) {
        return served.invocable.invoke(served.target, arguments);
      }
      try (AutoCloseable unused = scopes.get(opened).apply(context)) {
        return invoke(arguments, context, opened + 1);
      }
    } catch (InvocationTargetException e) {
      throw Exceptions.propagate(e.getTargetException());
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(
          "Open the package of " + served.method + " to reactor-rdma", e);
    } catch (Exception e) {
      throw Exceptions.propagate(e);
    }
  }

  private Publisher<RespValue> repliesOf(
      Request request, @Nullable Object returned, boolean typed) {
    Publisher<?> values = valuesOf(returned);
    Function<Object, RespValue> reply = value -> reply(request, value, typed);
    Publisher<RespValue> replies =
        result.kind() == Result.Kind.STREAM
            ? Flux.from(values).map(reply)
            : Mono.from(values).map(reply).defaultIfEmpty(reply(request, null, typed));
    for (Buffers buffers : streamed) {
      replies = Flux.from(replies).doOnDiscard(Object.class, buffers::discard);
    }
    return replies;
  }

  private Publisher<?> valuesOf(@Nullable Object returned) {
    if (returned == null) {
      throw new NullPointerException(
          "Return an empty publisher of " + Types.name(result.value()) + ", not null");
    } else if (result.isFlow()) {
      return result.suspends()
          ? ((Mono<?>) returned).flatMapMany(Coroutines::toFlux)
          : Coroutines.toFlux(returned);
    }
    return returned instanceof CompletionStage<?> later
        ? Mono.fromCompletionStage(later)
        : (Publisher<?>) returned;
  }

  private RespValue reply(Request request, @Nullable Object value, boolean typed) {
    Buffers buffers = result.buffers();
    if (buffers != null && value != null) {
      return request.reply(buffers.take(value));
    }
    try {
      return result.form().replier().write(value, typed);
    } catch (IOException | IllegalArgumentException e) {
      // Not the caller's mistake, which a mapping of IllegalArgumentException would say it is.
      throw new IllegalStateException(
          "The result of %s cannot be sent: %s".formatted(served.method.getName(), e.getMessage()),
          e);
    }
  }

  /**
   * Fails as the mappings say, each of which sees what the earlier ones leave. They do not see an
   * exception that a typed caller can get as itself.
   */
  private Mono<RespValue> failure(Request request, Throwable thrown, boolean typed) {
    Throwable cause = Exceptions.unwrap(thrown);
    if (typed && method.errors.carries(cause)) {
      return Mono.error(method.errors.send(cause, true));
    }
    Mono<RespValue> failure = Mono.error(cause);
    for (ErrorMapping mapping : errorMappings) {
      failure =
          failure.onErrorResume(
              error ->
                  mapping
                      .apply(request, error)
                      .cast(Throwable.class)
                      .defaultIfEmpty(error)
                      .flatMap(Mono::error));
    }
    return failure.onErrorMap(error -> method.errors.send(error, typed));
  }
}
