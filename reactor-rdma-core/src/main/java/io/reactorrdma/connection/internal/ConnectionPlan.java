package io.reactorrdma.connection.internal;

import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import java.io.IOException;
import java.net.ConnectException;
import org.jspecify.annotations.Nullable;

/** Decides what a connection is made of, once its device is known. Called on the control thread. */
public interface ConnectionPlan {
  /**
   * A protection domain that several connections use.
   *
   * @param leave runs on the control thread, when the connection has nothing left in the domain
   */
  record Membership(ProtectionDomain domain, Runnable leave) {}

  /**
   * Returns the depth of the receive queue, or 0 to use that of the loop's shared group. {@code
   * scarce} says that the queues take from a small budget of pinned memory.
   */
  int receivesOn(Capabilities device, boolean scarce);

  /** Returns the most buffers that one request may name. The device may allow fewer. */
  default int pieces(boolean scarce) {
    return 1;
  }

  /** Joins a domain that others share, or returns null for one of the connection's own. */
  default @Nullable Membership join(Device device) throws IOException {
    return null;
  }

  /** Any thread: returns the exception that tells the owner of a server's refusal. */
  ConnectException rejection(String message, byte[] privateData);

  /** Any thread: returns whether metrics count it as a connection. */
  default boolean isCounted() {
    return true;
  }

  /** Any thread: returns how much of the pinned budget may be spent once it has its memory. */
  default int budgetPercent() {
    return 100;
  }
}
