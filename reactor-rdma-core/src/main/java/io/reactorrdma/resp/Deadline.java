package io.reactorrdma.resp;

import io.reactorrdma.internal.DeadlineScope;
import java.time.Duration;
import java.util.Optional;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The time by which a service call must have ended. It travels in Reactor's context. Immutable.
 *
 * <pre>{@code
 * quotes.quote(draft).contextWrite(Deadline.after(Duration.ofMillis(200))::addTo)
 * }</pre>
 *
 * <p>The server cancels the handler when the time has passed. The handler's publisher has the
 * deadline in its own context, so the calls that it makes in turn inherit it. A typed service's
 * method that blocks, or returns a {@code CompletionStage}, has it on its {@linkplain #current
 * thread} instead, to the same effect.
 */
public final class Deadline {
  private static final Duration LONGEST = Duration.ofDays(3650);

  private final long atNs;

  private Deadline(long atNs) {
    this.atNs = atNs;
  }

  /** Returns the deadline that is this long from now, and at most ten years. */
  public static Deadline after(Duration time) {
    long ns = time.isNegative() ? 0 : (time.compareTo(LONGEST) > 0 ? LONGEST : time).toNanos();
    return new Deadline(System.nanoTime() + ns);
  }

  /** Returns the deadline of the call whose method this thread is running, if there is one. */
  public static Optional<Deadline> current() {
    return from(Context.empty());
  }

  /**
   * Returns the deadline in a subscriber's context or the {@link #current} one, whichever is first.
   */
  public static Optional<Deadline> from(ContextView context) {
    DeadlineScope scope = DeadlineScope.current();
    return (scope == null ? context : scope.addTo(Context.of(context))).getOrEmpty(Deadline.class);
  }

  /** Returns a context with this deadline, unless it has an earlier one. */
  public Context addTo(Context context) {
    return context
            .<Deadline>getOrEmpty(Deadline.class)
            .filter(other -> other.atNs - atNs < 0)
            .isPresent()
        ? context
        : context.put(Deadline.class, this);
  }

  /** Returns the time that is left, which is zero once the deadline has passed. */
  public Duration remaining() {
    return Duration.ofNanos(Math.max(0, atNs - System.nanoTime()));
  }

  /** Says how much time is left. */
  @Override
  public String toString() {
    return "a deadline in " + remaining().toMillis() + " ms";
  }
}
