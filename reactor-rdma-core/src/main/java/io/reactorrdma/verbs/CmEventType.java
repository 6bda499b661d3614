package io.reactorrdma.verbs;

/** The events of the RDMA connection manager. */
public enum CmEventType {
  // In the order of enum rdma_cm_event_type.
  ADDRESS_RESOLVED,
  ADDRESS_ERROR,
  ROUTE_RESOLVED,
  ROUTE_ERROR,
  CONNECT_REQUEST,
  CONNECT_RESPONSE,
  CONNECT_ERROR,
  UNREACHABLE,
  REJECTED,
  ESTABLISHED,
  DISCONNECTED,
  DEVICE_REMOVAL,
  MULTICAST_JOIN,
  MULTICAST_ERROR,
  ADDRESS_CHANGE,
  TIMEWAIT_EXIT
}
