package io.reactorrdma.service;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.metrics.internal.CommandObservations;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Types;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Exceptions;
import reactor.core.Fuseable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Answers one command with a method. Thread-safe. */
final class MethodRoute {
  /**
   * Gives the error to put in the place of a call's, or nothing to leave it. It stays a failure.
   */
  interface ErrorMapping extends BiFunction<Request, Throwable, Mono<? extends Throwable>> {}

  /** Clients send these to set up a connection, and may do so before they have logged in. */
  private static final Set<String> HANDSHAKE = Set.of("HELLO", "AUTH", "QUIT", "RESET");

  private final MethodCommand served;
  private final ServiceMethod method;
  private final Result result;
  private final Callers callers;
  private final @Nullable Consumer<@Nullable Object[]> check;
  private final List<ErrorMapping> errorMappings;

  /** Throws an {@link IllegalArgumentException} if the method cannot be served. */
  MethodRoute(MethodCommand served) {
    this.served = served;
    Forms forms = new Forms(served.services.codecs);
    method =
        new ServiceMethod(served.command, served.method, served.invocable, served.owner, forms);
    if (method.shared && HANDSHAKE.contains(method.name.toUpperCase(Locale.ROOT))) {
      throw method.reservedName();
    }
    result = method.result;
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
    int arity = -method.nameWords();
    boolean streams = result.kind() == Result.Kind.STREAM;
    Function<Request, Mono<RespValue>> handler = streams ? this::collect : this::single;
    if (served.concurrent) {
      builder.concurrent(served.command, arity, handler);
    } else if (result.kind() == Result.Kind.PLAIN && !served.blocking && errorMappings.isEmpty()) {
      builder.immediate(served.command, arity, this::answer);
    } else {
      builder.command(served.command, arity, handler);
    }
    if (streams) {
      builder.streaming(served.command, this::replies);
    }
    builder.describe(served.command, method.summary(), method.docs());
  }

  private RespValue answer(Request request) {
    try (Decoding decoding = new Decoding(callers.admit(request))) {
      return reply(invoke(request, decoding), decoding.typed);
    }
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
    boolean typed = callers.admit(request);
    if (!served.blocking && result.kind() != Result.Kind.FUTURE) {
      return start(request, typed);
    }
    Flux<RespValue> replies = Flux.deferContextual(context -> startIn(context, request, typed));
    return served.blocking ? served.services.blockingCalls.run(replies) : replies;
  }

  /** Lends the thread the call's trace and deadline, for code that has no Reactor context. */
  private Publisher<RespValue> startIn(ContextView context, Request request, boolean typed) {
    Deadline deadline = Deadline.from(context).orElse(null);
    try (DeadlineScope unused =
        deadline == null || served.blocking ? null : DeadlineScope.open(deadline::addTo)) {
      return context.hasKey(CommandObservations.KEY)
          ? requireNonNull(CommandObservations.within(context, () -> start(request, typed)))
          : start(request, typed);
    }
  }

  /** Calls the method. Its arguments hold their heap until its publisher ends. */
  private Publisher<RespValue> start(Request request, boolean typed) {
    Decoding decoding = new Decoding(typed);
    try {
      Object returned = invoke(request, decoding);
      if (result.kind() == Result.Kind.MONO
          && returned instanceof Fuseable.ScalarCallable<?> constant) {
        // Mono.just and its like have ended already, and need no operator.
        returned = constant.call();
      } else if (result.kind() != Result.Kind.PLAIN) {
        Publisher<RespValue> replies = repliesOf(returned, typed);
        Publisher<RespValue> held =
            decoding.holdsHeap()
                ? Flux.using(() -> decoding, open -> replies, Decoding::close)
                : replies;
        return errorMappings.isEmpty()
            ? held
            : Flux.from(held).onErrorResume(error -> failure(request, error));
      }
      decoding.close();
      return Mono.just(reply(returned, typed));
    } catch (Throwable thrown) {
      // Reactor would let an Error through, and on another thread the call would get no answer.
      decoding.close();
      return failure(request, Exceptions.unwrap(thrown));
    }
  }

  private @Nullable Object invoke(Request request, Decoding decoding) {
    @Nullable Object[] arguments = method.read(request, decoding);
    if (check != null) {
      check.accept(arguments);
    }
    try {
      return served.invocable.invoke(served.target, arguments);
    } catch (InvocationTargetException e) {
      throw Exceptions.propagate(e.getTargetException());
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(
          "Open the package of " + served.method + " to reactor-rdma", e);
    }
  }

  private Publisher<RespValue> repliesOf(@Nullable Object returned, boolean typed) {
    if (returned == null) {
      throw new NullPointerException(
          "Return an empty publisher of " + Types.name(result.value()) + ", not null");
    }
    Publisher<?> values =
        returned instanceof CompletionStage<?> later
            ? Mono.fromCompletionStage(later)
            : (Publisher<?>) returned;
    return result.kind() == Result.Kind.STREAM
        ? Flux.from(values).map(value -> reply(value, typed))
        : Mono.from(values).map(value -> reply(value, typed)).defaultIfEmpty(reply(null, typed));
  }

  private RespValue reply(@Nullable Object value, boolean typed) {
    try {
      return result.form().replier().write(value, typed);
    } catch (IOException | IllegalArgumentException e) {
      // Not the caller's mistake, which a mapping of IllegalArgumentException would say it is.
      throw new IllegalStateException(
          "The result of %s cannot be sent: %s".formatted(served.method.getName(), e.getMessage()),
          e);
    }
  }

  /** Fails as the mappings say, each of which sees what the earlier ones leave. */
  private Mono<RespValue> failure(Request request, Throwable cause) {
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
    return failure;
  }
}
