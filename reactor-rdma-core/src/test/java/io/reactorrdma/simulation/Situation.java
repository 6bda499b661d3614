package io.reactorrdma.simulation;

/** An awkward order of events, noted so that a test can tell that the seeds do reach it. */
enum Situation {
  /**
   * At a depth of 4, with the slots for data held by sends that have arrived and are not
   * acknowledged.
   */
  CREDIT_WHILE_SLOTS_ARE_FULL,
  COMPLETION_BETWEEN_POLL_AND_ARM,
  COMPLETION_BETWEEN_LAST_POLL_AND_SLEEP,
  COMPLETION_WHILE_ASLEEP,
  EMPTY_WAKE_UP,
  MESSAGE_BEFORE_ESTABLISHED,
  DISCONNECT_BEFORE_DATA,
  /** On a device with no RNR retry, a message leaves the peer at most one posted receive. */
  COUNTED_RECEIVES_RUN_OUT,

  /** The device reads a large message from the buffer that the user wrote. */
  SENT_IN_PLACE,
  STAGED_AND_IN_PLACE_TOGETHER,

  /** A sender that has fallen idle uses its credit up with empty messages. */
  IDLE_CREDIT_RETURNED
}
