package io.reactorrdma.verbs.internal;

import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import java.util.Set;

/**
 * What one device can do, read once when it is opened. The code above the providers goes by this
 * value, and never by the kind of device. Immutable.
 *
 * @param device the kernel's name for the device
 * @param maxInline the most bytes that a send can carry inline, up to {@link #WANTED_INLINE}
 * @param maxScatterGather the most buffers in one send or receive
 * @param maxReadScatterGather the most buffers in one read
 * @param maxDepth the most requests in one send or receive queue
 * @param maxCompletions the most entries in one completion queue
 * @param maxDomains the protection domains that all processes share
 * @param pinsQueues whether its queues count against the memlock limit, as a card's do
 */
public record Capabilities(
    String device,
    Transport transport,
    Set<DeviceFeature> features,
    int maxInline,
    int maxScatterGather,
    int maxReadScatterGather,
    int maxDepth,
    int maxCompletions,
    int maxDomains,
    int completionVectors,
    boolean pinsQueues) {
  /** More would make each entry of a card's send queue larger, and gain little. */
  public static final int WANTED_INLINE = 188;

  /** What carries a device's connections. */
  public enum Transport {
    INFINIBAND("InfiniBand"),
    ROCE("RoCE"),
    IWARP("iWARP"),
    SHARED_MEMORY("shared memory"),
    /** One that has no reliable connected queue pairs. */
    OTHER("another transport");

    public final String title;

    Transport(String title) {
      this.title = title;
    }
  }

  public Capabilities {
    features = Set.copyOf(features);
  }

  public boolean has(DeviceFeature feature) {
    return features.contains(feature);
  }

  /**
   * Returns whether its connections are TCP streams underneath, as iWARP's are. Then a completed
   * send has only been handed to TCP, the server may not send first, and even an orderly close by
   * the peer flushes the queues.
   */
  public boolean runsOverTcp() {
    return transport == Transport.IWARP;
  }

  /** Returns the right that a region needs for a read to land in it. */
  public Access rightToReadInto() {
    return has(DeviceFeature.READ_WITH_LOCAL_RIGHTS) ? Access.LOCAL_WRITE : Access.REMOTE_WRITE;
  }

  /** Throws an error that names the device, the feature and the way round it, if it is lacking. */
  public void require(DeviceFeature feature) throws RdmaException {
    if (has(feature)) {
      return;
    }
    String lack =
        switch (feature) {
          case WRITE_WITH_IMMEDIATE -> "write with immediate. Follow a plain write with a send";
          case SEND_WITH_IMMEDIATE -> "send with immediate. Put the value in the message";
          case SEND_WITH_INVALIDATE -> "send with invalidate. Have the peer close its window";
          case ATOMICS -> "atomic operations. Have the owner of the memory change it";
          case WINDOWS -> "memory windows. Register the part as a region of its own";
          case SHARED_RECEIVE_QUEUE -> "shared receive queue. Set sharedPool to 0";
          case ON_DEMAND_PAGING -> "on-demand paging. Register ordinary memory";
          case RNR_RETRY -> "RNR retry. Post each receive before the peer can send";
          case READ_WITH_LOCAL_RIGHTS ->
              "read into memory with local rights alone. Register that region with REMOTE_WRITE";
        };
    throw new RdmaException("The device " + device + " has no " + lack);
  }
}
