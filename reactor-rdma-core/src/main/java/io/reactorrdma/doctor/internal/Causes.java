package io.reactorrdma.doctor.internal;

import java.util.Objects;
import reactor.core.Exceptions;

/** Words a failure for an operator. */
public final class Causes {
  private Causes() {}

  /** Returns the messages of a failure and its causes in one line, each said once. */
  public static String describe(Throwable wrapped) {
    Throwable error = Exceptions.unwrap(wrapped);
    String message = Objects.toString(error.getMessage(), error.toString());
    String cause = error.getCause() == null ? "" : describe(error.getCause());
    return message.contains(cause) ? message : message + ": " + cause;
  }
}
