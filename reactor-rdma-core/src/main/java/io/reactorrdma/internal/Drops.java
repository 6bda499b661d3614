package io.reactorrdma.internal;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Exceptions;
import reactor.core.Scannable;
import reactor.core.publisher.Hooks;

/**
 * Tells a publisher that Reactor has dropped the value that it was emitting, as {@code timeout}
 * does with a value that comes just after its timer has fired. Thread-safe.
 *
 * <p>The operator then cancels from inside {@code onNext}, exactly as {@code next()} does when it
 * takes a value, and calls no discard hook. It reports the drop only to {@link
 * Hooks#onNextDropped}. That hook is cumulative, so this class adds to it and the application's own
 * still runs.
 */
public final class Drops {
  private static final Logger log = LoggerFactory.getLogger(Drops.class);

  /** Parts of the names of steps that pass a value on and show it to no user's code. */
  private static final List<String> PASSIVE_STEPS = List.of("contextWrite", "checkpoint", "hide");

  private static final Object DROPPED = new Object();

  /** The value that this thread is emitting, until it has been dropped. */
  private static final ThreadLocal<@Nullable Object> EMITTING = new ThreadLocal<>();

  static {
    Hooks.onNextDropped(Drops::onDropped);
  }

  private Drops() {}

  @SuppressWarnings("ReferenceEquality") // An equal value may be another emission's.
  private static void onDropped(Object value) {
    if (EMITTING.get() == value) {
      EMITTING.set(DROPPED);
    } else {
      // What Reactor does when it has no hook.
      log.debug("onNextDropped: {}", value);
    }
  }

  /** Emits a value, and returns whether Reactor dropped it before {@code onNext} returned. */
  public static <T> boolean dropsOnNext(Subscriber<? super T> subscriber, T value) {
    Object outer = EMITTING.get();
    EMITTING.set(value);
    try {
      subscriber.onNext(value);
      return DROPPED.equals(EMITTING.get());
    } catch (RuntimeException e) {
      if (Exceptions.isCancel(e)) { // Hooks.onNextDroppedFail() replaces every hook by this throw.
        return true;
      }
      throw e;
    } finally {
      EMITTING.set(outer);
    }
  }

  /** Returns whether a value meets a {@code timeout} before any step that could act on it. */
  public static boolean meetsTimeoutFirst(Subscriber<?> subscriber) {
    Scannable first = Scannable.from(subscriber);
    return Stream.concat(Stream.of(first), first.actuals())
        .map(Scannable::stepName)
        .filter(step -> PASSIVE_STEPS.stream().noneMatch(step::contains))
        .findFirst()
        .filter("timeout"::equals)
        .isPresent();
  }
}
