package io.reactorrdma.resp.internal;

import io.reactorrdma.resp.RespValue;

/** A reply has passed a limit. Its decoder skips the rest of it, and goes on with the next. */
public final class OversizedReply extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient RespValue head;

  OversizedReply(String problem, RespValue head) {
    super(problem);
    this.head = head;
  }

  /**
   * Returns the reply's first two elements, or as many of them as were whole, if it is a push or an
   * array. For any other reply it returns nil.
   */
  public RespValue head() {
    return head;
  }
}
