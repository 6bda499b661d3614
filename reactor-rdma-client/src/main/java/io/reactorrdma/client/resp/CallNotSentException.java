package io.reactorrdma.client.resp;

import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A service call did not run, so it is safe to make again: every instance was down, too many calls
 * were pending, or the server refused it unstarted. The cause, if there is one, says why.
 */
public final class CallNotSentException extends RejectedExecutionException {
  private static final long serialVersionUID = 1L;

  CallNotSentException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
