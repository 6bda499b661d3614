package io.reactorrdma.internal;

import org.reactivestreams.Subscriber;

/**
 * Recognises the moment at which Reactor's {@code timeout} drops a value that came just after its
 * timer fired, so that the value can be kept or closed instead of lost.
 *
 * <p>The operator then cancels from inside {@code onNext}, exactly as {@code next()} does when it
 * takes a value. Reactor has no public way to tell the two apart, so this looks at the caller.
 * {@code TimeoutRaceTest} fails if an upgrade changes the operator.
 */
public final class TimeoutRace {
  private static final String TIMEOUT = "reactor.core.publisher.FluxTimeout$TimeoutMainSubscriber";

  private TimeoutRace() {}

  /** Returns whether the subscriber is a {@code timeout}, with no operator in between. */
  public static boolean isTimeout(Subscriber<?> subscriber) {
    return subscriber.getClass().getName().equals(TIMEOUT);
  }

  /** In a cancel that came from inside {@code onNext}: returns whether a timeout is its source. */
  public static boolean isDropping() {
    return StackWalker.getInstance()
        .walk(frames -> frames.filter(frame -> frame.getMethodName().equals("onNext")).findFirst())
        .filter(frame -> frame.getClassName().equals(TIMEOUT))
        .isPresent();
  }
}
