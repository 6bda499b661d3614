package io.reactorrdma.verbs.internal;

import java.time.Duration;

/**
 * How to make a queue pair.
 *
 * @param sendDepth the most requests that its send queue must hold
 * @param receiveDepth the most receives that may be posted at once
 * @param retryCount how often a send is repeated when the peer is silent
 * @param rnrRetryCount how often a send is repeated when the peer has no receive; 7 is unlimited
 * @param trafficClass the IP traffic class of its packets; 0 leaves it to the fabric
 * @param ackTimeoutCode the wait for an acknowledgement is 4.096 µs times 2 to this power; 0 leaves
 *     it to the fabric
 * @param inlineBytes the longest send to carry inline, if the device can
 * @param pieces the most buffers that one request may name
 */
public record QueuePairSpec(
    int sendDepth,
    int receiveDepth,
    int retryCount,
    int rnrRetryCount,
    int trafficClass,
    int ackTimeoutCode,
    int inlineBytes,
    int pieces) {
  /** The RNR retry count that means "for ever". */
  public static final int UNLIMITED_RNR_RETRIES = 7;

  /** Returns the code of the shortest timeout that is at least this long; 0 for zero. */
  public static int ackTimeoutCode(Duration timeout) {
    if (timeout.isZero()) {
      return 0;
    }
    int code = Long.SIZE - Long.numberOfLeadingZeros((timeout.toNanos() - 1) / 4096);
    return Math.max(1, Math.min(code, 31));
  }

  /** Returns the room it needs in a completion queue, where a flush may put every request. */
  public int completions() {
    return sendDepth + receiveDepth;
  }
}
