package io.reactorrdma.internal.counters;

/** What {@link Counters} counts. A connection is a channel or an endpoint. */
public enum Count {
  CONNECTIONS_OPENED,
  /** Connections that had been opened, and have ended. */
  CONNECTIONS_CLOSED,
  QUEUE_PAIRS_CREATED,
  /** Set-ups that failed, timed out or were refused, at either end. */
  HANDSHAKE_ERRORS,
  /** Queue pairs that were established, and that an error has ended. */
  FAILURES,
  /** What work requests carried, control messages included. */
  BYTES_SENT,
  BYTES_RECEIVED,
  /** What channels copied to memory that the device can read. */
  BYTES_COPIED_OUT,
  /** What channels copied from the memory that the device had filled. */
  BYTES_COPIED_IN,
  /** Work requests posted to send queues. */
  SENDS,
  SIGNALLED_SENDS,
  /** Work requests posted to connections' own receive queues. */
  RECEIVES,
  /** Calls that posted a batch to a send queue. */
  SEND_POSTS,
  /** Calls into the native library that posted, armed, took an event or polled with a result. */
  NATIVE_CALLS,
  /** Times that a channel had bytes to send and no room in its peer's window. */
  CREDIT_STALLS,
  /** The time of the stalls that have ended. */
  CREDIT_STALL_NS,
  /** Times that a channel queued for a segment of the shared pool. */
  POOL_WAITS,
  /** Waits for a completion that ended while spinning. In {@link Counters#LOOPS}. */
  SPINS,
  /** The time spent spinning. In {@link Counters#LOOPS}. */
  SPIN_NS,
  /** Times that a loop armed its queues and let itself sleep. In {@link Counters#LOOPS}. */
  SLEEPS
}
