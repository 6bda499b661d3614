package io.reactorrdma.metrics.internal;

import io.reactorrdma.channel.TransportKind;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Measures commands. It names nothing of Micrometer's, so its users load without. Thread-safe. */
public interface CommandProbe {
  /** Returns the probes that a builder was given. Observations include what traces would see. */
  static List<CommandProbe> chosen(
      @Nullable CommandProbe timers,
      @Nullable CommandProbe observations,
      @Nullable CommandProbe traces) {
    return Stream.of(timers, observations == null ? traces : observations)
        .filter(Objects::nonNull)
        .toList();
  }

  /** The tag for a command that is not known to exist. Those that do are in lower case. */
  String UNKNOWN = "UNKNOWN";

  /** How a command ended. */
  enum Outcome {
    SUCCESS,
    ERROR,
    CANCELLED
  }

  /** The tag for what a command does not have. */
  String NONE = "none";

  /** The service and the method that a command stands for. */
  record Operation(String service, String method) {
    public static final Operation UNNAMED = new Operation(NONE, NONE);

    public Operation {
      Objects.requireNonNull(service, "service");
      Objects.requireNonNull(method, "method");
    }
  }

  /** A command's tags. The transport is null if there is no connection. */
  record Subject(String command, Operation operation, @Nullable TransportKind transport) {
    String spanName() {
      return operation.equals(Operation.UNNAMED)
          ? command
          : operation.service + "/" + operation.method;
    }

    String transportTag() {
      return transport == null ? NONE : Meters.tag(transport);
    }
  }

  /** One command that is being measured. */
  interface Sample {
    /** Ends it, once. A client may have learnt more of the subject since the start. */
    void stop(Subject subject, Outcome outcome, @Nullable Throwable error);

    /** Calls a handler with this as the thread's current observation. */
    default <T> @Nullable T within(Supplier<? extends @Nullable T> handler) {
      return handler.get();
    }

    /** Returns a subscriber's context with this as its observation. */
    default Context addTo(Context context) {
      return context;
    }
  }

  /**
   * Starts to measure a command, whose parent observation may be in {@code context}.
   *
   * @param headers those of a service call, or else null. A client's probe adds its trace to them,
   *     and a server's reads it
   */
  Sample start(Subject subject, ContextView context, @Nullable Map<String, String> headers);

  /** Reports how a Flux ends, once, before its subscriber hears. */
  static <T> Flux<T> watch(Flux<T> values, BiConsumer<Outcome, @Nullable Throwable> onEnd) {
    BiConsumer<Outcome, @Nullable Throwable> once = once(onEnd);
    return values
        .doOnComplete(() -> once.accept(Outcome.SUCCESS, null))
        .doOnError(error -> once.accept(Outcome.ERROR, error))
        .doOnCancel(() -> once.accept(Outcome.CANCELLED, null));
  }

  /** Reports how a Mono ends, once, before its subscriber hears. No value is an error. */
  static <T> Mono<T> watch(
      Mono<T> reply, Predicate<? super T> isError, BiConsumer<Outcome, @Nullable Throwable> onEnd) {
    BiConsumer<Outcome, @Nullable Throwable> once = once(onEnd);
    return reply
        .doOnSuccess(
            value ->
                once.accept(
                    value == null || isError.test(value) ? Outcome.ERROR : Outcome.SUCCESS, null))
        .doOnError(error -> once.accept(Outcome.ERROR, error))
        .doOnCancel(() -> once.accept(Outcome.CANCELLED, null));
  }

  private static BiConsumer<Outcome, @Nullable Throwable> once(
      BiConsumer<Outcome, @Nullable Throwable> onEnd) {
    AtomicBoolean ended = new AtomicBoolean();
    return (outcome, error) -> {
      if (ended.compareAndSet(false, true)) {
        onEnd.accept(outcome, error);
      }
    };
  }
}
