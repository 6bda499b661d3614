package io.reactorrdma.channel.internal.bulk;

import io.reactorrdma.verbs.internal.Region;

/** What a bulk lane needs of the stream's first queue pair. Called on the connection's loop. */
public interface ControlPath {
  /**
   * Returns whether a control message can be sent now. If not, a completion will change that.
   *
   * @param marker whether it marks a place in the stream, and so must follow all bytes written
   */
  boolean canSend(boolean marker);

  /** Returns the tag of the next send. Those in flight have the tags just before it. */
  int nextTag();

  /** Posts a control message. */
  void send(Region region, int offset, boolean marker);

  /** Says that a wait for the peer's credit has begun or ended. */
  void noteStall(boolean stalled);
}
