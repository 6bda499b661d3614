package io.reactorrdma.spring.internal.listener;

import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;

/** A listener could not be bound. */
public final class ListenException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String prefix;

  private final transient RdmaSettings settings;

  /** Takes the prefix of the listener's properties, its settings, and why it could not bind. */
  public ListenException(String prefix, RdmaSettings settings, Throwable cause) {
    super(prefix + " cannot listen: " + Doctor.describe(cause), cause);
    this.prefix = prefix;
    this.settings = settings;
  }

  /** Returns the settings with which the listener tried to bind. */
  public RdmaSettings settings() {
    return settings;
  }

  /** Returns the prefix of the listener's properties. */
  public String prefix() {
    return prefix;
  }
}
