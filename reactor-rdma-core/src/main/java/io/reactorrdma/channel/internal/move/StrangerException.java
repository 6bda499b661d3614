package io.reactorrdma.channel.internal.move;

import java.io.IOException;

/** A server has not answered a greeting. No byte of the application's has been sent to it. */
public final class StrangerException extends IOException {
  private static final long serialVersionUID = 1;

  /**
   * Whether it closed without a byte. So do a server of ours that is full or stopping, and a
   * software iWARP listener, which is a TCP listener too.
   */
  public final boolean wordless;

  /** {@code reaction} says what the server did with the greeting. */
  StrangerException(String reaction, boolean wordless) {
    super(
        "The server is not this version of this library in mode AUTO: it was sent a greeting, and "
            + reaction);
    this.wordless = wordless;
  }
}
