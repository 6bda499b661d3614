package io.reactorrdma.endpoint;

import io.reactorrdma.internal.Text;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A work request has failed, and its connection has ended. The cause, where there is one, tells why
 * the connection ended.
 */
public final class WorkFailedException extends RdmaException {
  private static final long serialVersionUID = 1L;

  private final CompletionStatus status;

  WorkFailedException(WorkRequest request, CompletionStatus status, @Nullable IOException cause) {
    super(
        "A %s failed: %s%s"
            .formatted(
                request, status.description(), cause == null ? "" : ". " + Text.reason(cause)),
        cause);
    this.status = status;
  }

  /** Returns how the request ended, which is never {@link CompletionStatus#SUCCESS}. */
  public CompletionStatus status() {
    return status;
  }
}
