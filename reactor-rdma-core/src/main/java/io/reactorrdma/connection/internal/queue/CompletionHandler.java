package io.reactorrdma.connection.internal.queue;

import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A connection, as its loop's {@link Poller} sees it. Called on that loop. */
public interface CompletionHandler {
  /** Takes note of one completion. It must not post, or run user code. */
  void completed(long id, CompletionStatus status, Opcode arrival, int length, int immediate);

  /** Acts on the completions of the poll that has just ended. */
  void afterCompletions();

  /** Ends the connection now, without waiting for completions. */
  void abort(@Nullable IOException failure);
}
