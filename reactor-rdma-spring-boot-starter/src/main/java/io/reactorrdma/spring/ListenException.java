package io.reactorrdma.spring;

import io.reactorrdma.doctor.internal.Causes;

/** A listener could not be bound. */
final class ListenException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The prefix of the listener's properties. */
  final String prefix;

  ListenException(String prefix, Throwable cause) {
    super(prefix + " cannot listen: " + Causes.describe(cause), cause);
    this.prefix = prefix;
  }
}
