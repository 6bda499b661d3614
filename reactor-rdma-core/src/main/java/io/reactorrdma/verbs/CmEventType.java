package io.reactorrdma.verbs;

/**
 * The events of the RDMA connection manager, as the manual of {@code rdma_get_cm_event} lists them.
 */
public enum CmEventType {
  // In the order of enum rdma_cm_event_type.
  /** The peer's IP address has been mapped to a local device and an RDMA address. */
  ADDRESS_RESOLVED,
  /** The peer's IP address could not be mapped to an RDMA address. */
  ADDRESS_ERROR,
  /** A path to the peer has been found. */
  ROUTE_RESOLVED,
  /** No path to the peer could be found. */
  ROUTE_ERROR,
  /** A client asks a listener for a connection. */
  CONNECT_REQUEST,
  /**
   * The server has accepted a client that has no queue pair. This library always makes the queue
   * pair first.
   */
  CONNECT_RESPONSE,
  /** The handshake has failed. */
  CONNECT_ERROR,
  /** The peer did not answer the handshake. */
  UNREACHABLE,
  /**
   * The peer refused the connection, or nobody listens there. {@link CmEvent#status()} tells which.
   */
  REJECTED,
  /** The handshake is complete, and both ends may send. */
  ESTABLISHED,
  /** One end or the other has closed the connection. */
  DISCONNECTED,
  /** The local device is being removed, which ends the connection. */
  DEVICE_REMOVAL,
  /** A multicast group has been joined. This library joins none. */
  MULTICAST_JOIN,
  /** A multicast group could not be joined, or has failed. This library joins none. */
  MULTICAST_ERROR,
  /** The network interface of the connection has changed its hardware address, as in a failover. */
  ADDRESS_CHANGE,
  /** The time for which packets of a closed connection may still be in flight has passed. */
  TIMEWAIT_EXIT
}
