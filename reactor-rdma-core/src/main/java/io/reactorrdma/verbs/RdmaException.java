package io.reactorrdma.verbs;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failure of a device, a peer or the set-up. The message names the cause and any known fix. */
public class RdmaException extends IOException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception with no cause. */
  public RdmaException(String message) {
    super(message);
  }

  /** Creates an exception with a cause, which may be null. */
  public RdmaException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
