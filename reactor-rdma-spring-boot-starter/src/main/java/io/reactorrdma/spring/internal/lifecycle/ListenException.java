package io.reactorrdma.spring.internal.lifecycle;

import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;

/** A listener could not be bound. */
public final class ListenException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** That of the listener's properties. */
  final String prefix;

  final transient RdmaSettings settings;

  public ListenException(String prefix, RdmaSettings settings, Throwable cause) {
    super(prefix + " cannot listen: " + Doctor.describe(cause), cause);
    this.prefix = prefix;
    this.settings = settings;
  }
}
