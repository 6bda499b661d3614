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
 * <p>It takes the place of the client's timeout, so it may be longer than that.
 *
 * <p>The server cancels the handler when the time has passed. The handler's publisher has the
 * deadline in its own context, so the calls that it makes in turn inherit it, as a {@linkplain
 * #asCeiling ceiling}. A typed service's method that blocks, or returns a {@code CompletionStage},
 * has it on its {@linkplain #current thread} instead, to the same effect.
 */
public final class Deadline {
  private static final Duration LONGEST = Duration.ofDays(3650);

  private final long atNs;
  private final boolean ceiling;

  private Deadline(long atNs, boolean ceiling) {
    this.ceiling = ceiling;
    this.atNs = atNs;
  }

  /** Returns the deadline that is this long from now, and at most ten years. */
  public static Deadline after(Duration time) {
    long ns = time.isNegative() ? 0 : (time.compareTo(LONGEST) > 0 ? LONGEST : time).toNanos();
    return new Deadline(System.nanoTime() + ns, false);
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
    Deadline other = context.getOrDefault(Deadline.class, null);
    if (other == null) {
      return context.put(Deadline.class, this);
    }
    Deadline first = other.atNs - atNs < 0 ? other : this;
    boolean bothCeilings = ceiling && other.ceiling;
    return context.put(
        Deadline.class, first.ceiling == bothCeilings ? first : new Deadline(first.atNs, false));
  }

  /** Returns a deadline at the same time that can only shorten a client's timeout. */
  public Deadline asCeiling() {
    return new Deadline(atNs, true);
  }

  /** Tells whether this can only shorten a client's timeout, and does not take its place. */
  public boolean isCeiling() {
    return ceiling;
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
