package io.reactorrdma.verbs;

/**
 * Something that not every RDMA device can do. A channel needs none of these. An endpoint refuses
 * work that needs a feature which its device lacks, before anything is posted. Later releases may
 * add constants.
 */
public enum DeviceFeature {
  /** A write can carry an immediate value. Valkey's own protocol needs this. */
  WRITE_WITH_IMMEDIATE,
  /** A send can carry an immediate value. */
  SEND_WITH_IMMEDIATE,
  /** A send can invalidate one of the peer's memory windows. */
  SEND_WITH_INVALIDATE,
  /** The device has compare-and-swap and fetch-and-add. */
  ATOMICS,
  /** Part of a region can be opened to the peer as a memory window. */
  WINDOWS,
  /** Several connections can draw on one receive queue, as shared mode needs. */
  SHARED_RECEIVE_QUEUE,
  /** Memory can be registered without being pinned. */
  ON_DEMAND_PAGING,
  /**
   * A send that finds no receive posted is repeated until there is one (receiver not ready, RNR).
   * Without this, as on iWARP, such a send ends the connection.
   */
  RNR_RETRY,
  /**
   * A read can land in a region that has only {@link Access#LOCAL_WRITE}. Without this, as on iWARP
   * cards, that region needs {@link Access#REMOTE_WRITE}.
   */
  READ_WITH_LOCAL_RIGHTS
}
