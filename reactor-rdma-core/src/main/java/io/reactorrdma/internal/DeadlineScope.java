package io.reactorrdma.internal;

import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;

/**
 * The time for which a thread runs a handler that has no Reactor context, and so holds its call's
 * deadline. The thread that opens a scope closes it; any thread may read it.
 */
public final class DeadlineScope implements AutoCloseable {
  private static final ThreadLocal<@Nullable DeadlineScope> CURRENT = new ThreadLocal<>();

  private final UnaryOperator<Context> addDeadline;
  private final @Nullable DeadlineScope outer = CURRENT.get();
  private volatile boolean closed;

  private DeadlineScope(UnaryOperator<Context> addDeadline) {
    this.addDeadline = addDeadline;
  }

  /** Opens a scope, given what adds its deadline to a context. */
  public static DeadlineScope open(UnaryOperator<Context> addDeadline) {
    DeadlineScope scope = new DeadlineScope(addDeadline);
    CURRENT.set(scope);
    return scope;
  }

  public static @Nullable DeadlineScope current() {
    return CURRENT.get();
  }

  /** Adds the deadline until the scope closes, so that a publisher that is kept does not expire. */
  public Context addTo(Context context) {
    return closed ? context : addDeadline.apply(context);
  }

  @Override
  public void close() {
    closed = true;
    CURRENT.set(outer);
  }
}
