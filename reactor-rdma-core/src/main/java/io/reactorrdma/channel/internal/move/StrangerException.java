package io.reactorrdma.channel.internal.move;

import java.io.IOException;

/** A server has not answered a greeting. No byte of the application's has been sent to it. */
public final class StrangerException extends IOException {
  private static final long serialVersionUID = 1;

  /** {@code reaction} says what the server did with the greeting. */
  StrangerException(String reaction) {
    super(
        "The server is not this version of this library in mode AUTO: it was sent a greeting, and "
            + reaction);
  }
}
