package io.reactorrdma.connection.internal;

import io.reactorrdma.verbs.internal.Opcode;

/**
 * Says which requests of one send queue need a fence. A card starts a request while an earlier read
 * or atomic operation still waits for its answer, so the request could carry bytes that have not
 * arrived, or change those that are being read. Only reads that follow a read go without. Owned by
 * the connection's loop.
 */
final class Fences {
  // These count signalled requests, whose completions come in order.
  private long posted;
  private long completed;

  /** How many must have completed for the last fetch to be known as finished. */
  private long fetchEnd;

  private boolean lastFetchWasRead;

  /** Notes the next request, and returns whether it needs a fence. */
  boolean add(Opcode opcode, boolean signalled) {
    boolean fenced = completed < fetchEnd && !(opcode == Opcode.READ && lastFetchWasRead);
    if (opcode.fetches()) {
      fetchEnd = posted + 1;
      lastFetchWasRead = opcode == Opcode.READ;
    }
    posted += signalled ? 1 : 0;
    return fenced;
  }

  /** Notes the completion of a signalled request. */
  void completed() {
    completed++;
  }
}
