package io.reactorrdma.spring.internal.listener;

import io.reactorrdma.doctor.internal.Causes;

/** A listener could not be bound. */
public final class ListenException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String prefix;

  ListenException(String prefix, Throwable cause) {
    super(prefix + " cannot listen: " + Causes.describe(cause), cause);
    this.prefix = prefix;
  }

  /** Returns the prefix of the listener's properties. */
  public String prefix() {
    return prefix;
  }
}
