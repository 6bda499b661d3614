package io.reactorrdma.service.internal.kotlin;

import java.util.concurrent.Callable;
import kotlin.ResultKt;
import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlin.coroutines.intrinsics.IntrinsicsKt;
import kotlinx.coroutines.Dispatchers;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.MonoKt;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Converts between coroutines and Reactor, with cancellation and Reactor's context in both
 * directions. No signature here names a type of Kotlin's, so that callers load without it.
 */
public final class Coroutines {
  private Coroutines() {}

  /**
   * Runs the call of a suspend function in a coroutine, which starts on the subscriber's thread.
   *
   * @param arguments those of the call, whose last this fills in
   */
  public static Mono<Object> call(
      Callable<@Nullable Object> invocation, @Nullable Object[] arguments) {
    return MonoKt.mono(
        Dispatchers.getUnconfined(),
        (scope, continuation) -> {
          arguments[arguments.length - 1] = continuation;
          try {
            return invocation.call();
          } catch (Exception e) {
            throw Coroutines.<RuntimeException>asItIs(Exceptions.unwrap(e));
          }
        });
  }

  // Kotlin has no checked exceptions.
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <E extends Throwable> E asItIs(Throwable error) throws E {
    throw (E) error;
  }

  /** Returns what a proxy's suspend function must return in order to wait for a value. */
  @SuppressWarnings("unchecked") // The value has the function's own type.
  public static @Nullable Object await(Mono<Object> value, boolean isUnit, Object continuation) {
    Continuation<Object> caller = (Continuation<Object>) continuation;
    try {
      return MonoKt.awaitSingleOrNull(isUnit ? value.defaultIfEmpty(Unit.INSTANCE) : value, caller);
    } catch (Throwable early) {
      // Thrown from here, a checked exception would be wrapped by the JDK's proxy.
      Dispatchers.getDefault()
          .dispatch(
              caller.getContext(),
              () -> IntrinsicsKt.intercepted(caller).resumeWith(ResultKt.createFailure(early)));
      return IntrinsicsKt.getCOROUTINE_SUSPENDED();
    }
  }

  public static Flux<?> toFlux(Object flow) {
    return ReactorFlowKt.asFlux((Flow<?>) flow, EmptyCoroutineContext.INSTANCE);
  }

  public static Object toFlow(Flux<?> elements) {
    return ReactiveFlowKt.asFlow(elements);
  }
}
