package io.reactorrdma.client.resp;

import io.reactorrdma.internal.Text;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The connection ended after a command was sent and before its reply came. The command may or may
 * not have run, so the client does not send it again: only the caller knows if that is safe.
 */
public final class ConnectionLostException extends IOException {
  private static final long serialVersionUID = 1L;

  ConnectionLostException(@Nullable Throwable cause) {
    super(
        "The connection was lost before the reply came, so the command may or may not have run"
            + (cause == null ? "" : ": " + Text.reason(cause)),
        cause);
  }
}
