package io.reactorrdma.endpoint;

/** The milestones of a connection. */
public enum ConnectionEvent {
  /** The handshake is complete, and both ends may send. */
  ESTABLISHED,
  /** One side or the other closed it. */
  CLOSED,
  /** It failed, or could not be set up. {@link RdmaEndpoint#events()} ends with the reason. */
  LOST
}
