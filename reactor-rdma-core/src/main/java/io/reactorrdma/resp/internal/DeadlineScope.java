package io.reactorrdma.resp.internal;

import io.reactorrdma.resp.Deadline;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;

/**
 * The time for which a thread runs a handler that has no Reactor context, and so holds its call's
 * deadline. The thread that opens a scope closes it; any thread may read it.
 */
public final class DeadlineScope implements AutoCloseable {
  private static final ThreadLocal<@Nullable DeadlineScope> CURRENT = new ThreadLocal<>();

  private final Deadline deadline;
  private final @Nullable DeadlineScope outer = CURRENT.get();
  private volatile boolean closed;

  private DeadlineScope(Deadline deadline) {
    this.deadline = deadline;
  }

  public static DeadlineScope open(Deadline deadline) {
    DeadlineScope scope = new DeadlineScope(deadline);
    CURRENT.set(scope);
    return scope;
  }

  public static @Nullable DeadlineScope current() {
    return CURRENT.get();
  }

  public Deadline deadline() {
    return deadline;
  }

  /** Adds the deadline until the scope closes, so that a publisher that is kept does not expire. */
  public Context addTo(Context context) {
    return closed ? context : deadline.addTo(context);
  }

  @Override
  public void close() {
    closed = true;
    CURRENT.set(outer);
  }
}
