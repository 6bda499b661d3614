package io.reactorrdma.resp;

import java.util.Objects;

/**
 * An error reply. A command handler throws it to send one, and the client signals it on receiving
 * one. It is an answer rather than a fault, so it has no stack trace.
 */
public final class RespException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates an error.
   *
   * @param message the whole text, code first, such as {@code "ERR no such order"}
   */
  public RespException(String message) {
    super(Objects.requireNonNull(message, "message"), null, false, false);
  }

  /** Returns the whole text of the reply. */
  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }

  /** Returns the first word, such as {@code ERR} or {@code WRONGTYPE}. */
  public String code() {
    int space = getMessage().indexOf(' ');
    return space < 0 ? getMessage() : getMessage().substring(0, space);
  }
}
