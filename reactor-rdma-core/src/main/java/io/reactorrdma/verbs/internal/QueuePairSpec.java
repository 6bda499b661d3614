package io.reactorrdma.verbs.internal;

/**
 * How to make a queue pair.
 *
 * @param sendDepth the most requests that its send queue must hold
 * @param receiveDepth the most receives that may be posted at once
 * @param retryCount how often a send is repeated when the peer is silent
 * @param rnrRetryCount how often a send is repeated when the peer has no receive; 7 is unlimited
 * @param trafficClass the IP traffic class of its packets; 0 leaves it to the fabric
 */
public record QueuePairSpec(
    int sendDepth, int receiveDepth, int retryCount, int rnrRetryCount, int trafficClass) {
  /** The RNR retry count that means "for ever". */
  public static final int UNLIMITED_RNR_RETRIES = 7;

  /** Returns the room it needs in a completion queue, where a flush may put every request. */
  public int completions() {
    return sendDepth + receiveDepth;
  }
}
