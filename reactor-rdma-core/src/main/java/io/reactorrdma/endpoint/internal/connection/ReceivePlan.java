package io.reactorrdma.endpoint.internal.connection;

import io.reactorrdma.verbs.internal.Capabilities;

/** Decides how many receives a connection has, once its device is known. Any thread. */
public interface ReceivePlan {
  /**
   * Returns the depth of the receive queue, or 0 to use that of the loop's shared group. {@code
   * scarce} says that the queues take from a small budget of pinned memory.
   */
  int receivesOn(Capabilities device, boolean scarce);
}
