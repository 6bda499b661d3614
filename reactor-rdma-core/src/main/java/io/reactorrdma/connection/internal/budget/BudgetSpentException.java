package io.reactorrdma.connection.internal.budget;

import io.reactorrdma.verbs.RdmaException;

/** Memory that would fit in the pinned budget does not fit in what is left of it. */
public final class BudgetSpentException extends RdmaException {
  /** How the message begins, in every release. A client knows a server's rejection by it. */
  public static final String PREFIX = "The pinned-memory budget is spent";

  private static final long serialVersionUID = 1L;

  BudgetSpentException(String message) {
    super(message);
  }
}
