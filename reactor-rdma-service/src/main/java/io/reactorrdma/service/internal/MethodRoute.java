package io.reactorrdma.service.internal;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.metrics.internal.CommandObservations;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.HeapBudget;
import io.reactorrdma.service.internal.form.Types;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Exceptions;
import reactor.core.Fuseable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Answers one command with a method. Thread-safe. */
public final class MethodRoute {
  /** The most elements that a Flux may have as one reply, and the name of that setting. */
  public record ReplyLimit(int elements, String name) {}

  /** Clients send these to set up a connection, and may do so before they have logged in. */
  private static final Set<String> HANDSHAKE = Set.of("HELLO", "AUTH", "QUIT", "RESET");

  private final ServedMethod served;
  private final ServiceMethod method;
  private final Result result;
  private final Callers callers;
  private final BlockingCalls blockingCalls;
  private final ReplyLimit limit;

  /** Whether the method can be called as the request arrives, and its errors left as they are. */
  private final boolean direct;

  /** Throws an {@link IllegalArgumentException} if the method cannot be served. */
  public MethodRoute(
      ServedMethod served, Forms forms, BlockingCalls blockingCalls, ReplyLimit limit) {
    this.served = served;
    this.blockingCalls = blockingCalls;
    this.limit = limit;
    method = ServiceMethod.of(served.command, served.method, served.invocable, served.owner, forms);
    result = method.result();
    callers = new Callers(served.command, method);
    direct =
        !served.blocking && served.errorMappings.isEmpty() && result.kind() != Result.Kind.FUTURE;
    String name = served.command.split(" ", 2)[0].toUpperCase(Locale.ROOT);
    if (method.shared() && HANDSHAKE.contains(name)) {
      throw new IllegalArgumentException(ServiceProxy.reserved(name));
    }
  }

  public void addTo(RespHandler.Builder builder) {
    String command = served.command;
    // The words are counted after the signature is checked, whose error says more.
    int arity = -method.parameters().nameWords();
    Function<Request, Mono<RespValue>> handler =
        result.kind() == Result.Kind.STREAM
            ? request -> collect(Flux.from(replies(request)))
            : request -> Mono.from(replies(request));
    if (served.concurrent) {
      builder.concurrent(command, arity, handler);
    } else if (direct && result.kind() == Result.Kind.PLAIN) {
      builder.immediate(command, arity, request -> answer(request, callers.admit(request)));
    } else {
      builder.command(command, arity, handler);
    }
    if (result.kind() == Result.Kind.STREAM) {
      builder.streaming(command, this::replies);
    }
    builder.describe(command, method.summary(), method.parameters().docs());
  }

  private Publisher<RespValue> replies(Request request) {
    // Before the error mappings, since the client must know the error that asks for a signature.
    boolean typed = callers.admit(request);
    if (direct) {
      return start(request, typed);
    }
    Flux<RespValue> replies = Flux.deferContextual(context -> startIn(context, request, typed));
    for (ServedMethod.ErrorMapping mapping : served.errorMappings) {
      replies =
          replies.onErrorResume(
              error ->
                  mapping
                      .apply(request, error)
                      .cast(Throwable.class)
                      .defaultIfEmpty(error)
                      .flatMap(Mono::error));
    }
    replies = served.blocking ? blockingCalls.run(replies) : replies;
    return result.kind() == Result.Kind.STREAM ? replies : replies.single();
  }

  /** Lends the thread the call's trace and deadline, for code that has no Reactor context. */
  private Publisher<RespValue> startIn(ContextView context, Request request, boolean typed) {
    Deadline deadline =
        result.kind() == Result.Kind.FUTURE ? Deadline.from(context).orElse(null) : null;
    try (DeadlineScope unused = deadline == null ? null : DeadlineScope.open(deadline::addTo)) {
      return context.hasKey(CommandObservations.KEY)
          ? requireNonNull(CommandObservations.within(context, () -> start(request, typed)))
          : start(request, typed);
    } catch (Throwable thrown) {
      // Reactor would let an Error through, and on another thread the call would get no answer.
      return Flux.error(Exceptions.unwrap(thrown));
    }
  }

  /** Calls a method whose result is ready when it returns. */
  private RespValue answer(Request request, boolean typed) {
    long held = method.parameters().reserve(request, typed);
    try {
      return reply(served.invoke(method.parameters().read(request, typed)), typed);
    } finally {
      HeapBudget.release(held);
    }
  }

  /** Calls the method. Its arguments count against the heap's budget until its publisher ends. */
  private Publisher<RespValue> start(Request request, boolean typed) {
    if (result.kind() == Result.Kind.PLAIN) {
      return Mono.just(answer(request, typed));
    }
    long held = method.parameters().reserve(request, typed);
    try {
      Publisher<?> values = publisher(served.invoke(method.parameters().read(request, typed)));
      if (result.kind() == Result.Kind.MONO
          && values instanceof Fuseable.ScalarCallable<?> constant) {
        // Mono.just and its like have ended already, and need no operator.
        Mono<RespValue> ready = Mono.just(reply(constant.call(), typed));
        HeapBudget.release(held);
        return ready;
      }
      Publisher<RespValue> replies =
          result.kind() == Result.Kind.STREAM
              ? Flux.from(values).map(value -> reply(value, typed))
              : Mono.from(values)
                  .map(value -> reply(value, typed))
                  .defaultIfEmpty(reply(null, typed));
      return held == 0 ? replies : Flux.using(() -> held, bytes -> replies, HeapBudget::release);
    } catch (Throwable thrown) {
      HeapBudget.release(held);
      return Mono.error(Exceptions.unwrap(thrown));
    }
  }

  private RespValue reply(@Nullable Object value, boolean typed) {
    try {
      return result.form().toReply(value, typed);
    } catch (IllegalArgumentException e) {
      // Not the caller's mistake, which a mapping of IllegalArgumentException would say it is.
      throw new IllegalStateException(
          "The result of %s cannot be sent: %s".formatted(served.method.getName(), e.getMessage()),
          e);
    }
  }

  private Publisher<?> publisher(@Nullable Object returned) {
    if (returned == null) {
      throw new NullPointerException(
          "Return an empty publisher of " + Types.name(result.value()) + ", not null");
    }
    return returned instanceof CompletionStage<?> later
        ? Mono.fromCompletionStage(later)
        : (Publisher<?>) returned;
  }

  private Mono<RespValue> collect(Flux<RespValue> elements) {
    return elements
        .take(limit.elements + 1L)
        .collectList()
        .map(
            all -> {
              if (all.size() > limit.elements) {
                throw new RespException(
                    "ERR the reply has more than %d elements; raise %s"
                        .formatted(limit.elements, limit.name));
              }
              return RespValue.array(all);
            });
  }
}
