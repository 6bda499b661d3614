package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Capabilities.Transport;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that is known of one device. It comes from the device's attributes, from trying, and last,
 * for what the verbs can tell in neither way, from the vendor's number. No other class knows
 * vendors.
 */
record DeviceAttributes(
    Capabilities capabilities,
    int maxReadsIn,
    int maxReadsOut,
    int ports,
    int leastAckTimeoutCode) {
  // The fields of Native.queryDevice.
  private static final int MAX_COMPLETIONS = 0;
  private static final int MAX_DEPTH = 1;
  private static final int VECTORS = 2;
  private static final int MAX_READS_IN = 3;
  private static final int MAX_READS_OUT = 4;
  private static final int PORTS = 5;
  private static final int ON_DEMAND_PAGING = 6;
  private static final int TRANSPORT = 7;
  private static final int VENDOR = 8;
  private static final int MAX_SGE = 9;
  private static final int MAX_READ_SGE = 10;
  private static final int ATOMICS = 11;
  private static final int INVALIDATION = 12;
  private static final int MAX_DOMAINS = 13;
  private static final int GRANTED_INLINE = 14;
  private static final int MAKES_SHARED_QUEUES = 15;
  private static final int MAKES_WINDOWS = 16;
  private static final int FIELDS = 17;

  private static final int IBV_TRANSPORT_IB = 0;
  private static final int IBV_TRANSPORT_IWARP = 1;

  private static final int ALIBABA = 0x1ded;
  private static final int INTEL = 0x8086;
  private static final int MICROSOFT = 0x1414;
  private static final int SOFT_IWARP = 0x626d74;
  private static final int SOFT_ROCE = 0xffffff;

  /**
   * 1.07 s. Soft-RoCE's acknowledgement timer runs on during an RNR wait, so with a shorter one
   * each of Valkey's 655 ms waits would use up a retry.
   */
  private static final int SOFT_ROCE_LEAST_ACK_TIMEOUT_CODE = 18;

  /** Control thread. */
  static DeviceAttributes of(long context, String name) throws RdmaException {
    int[] said = new int[FIELDS];
    Errors.checkDevice(
        Native.queryDevice(context, Capabilities.WANTED_INLINE, said), "query", name);
    Transport transport = transport(context, said[TRANSPORT]);
    int vendor = said[VENDOR];
    return new DeviceAttributes(
        new Capabilities(
            name,
            transport,
            transport == Transport.OTHER ? Set.of() : features(transport, said),
            said[GRANTED_INLINE],
            said[MAX_SGE],
            said[MAX_READ_SGE],
            said[MAX_DEPTH],
            said[MAX_COMPLETIONS],
            said[MAX_DOMAINS],
            said[VECTORS],
            /* pinsQueues= */ vendor != SOFT_ROCE && vendor != SOFT_IWARP),
        said[MAX_READS_IN],
        said[MAX_READS_OUT],
        said[PORTS],
        vendor == SOFT_ROCE ? SOFT_ROCE_LEAST_ACK_TIMEOUT_CODE : 0);
  }

  private static Transport transport(long context, int type) {
    if (type != IBV_TRANSPORT_IB) {
      return type == IBV_TRANSPORT_IWARP ? Transport.IWARP : Transport.OTHER;
    }
    int[] port = new int[2];
    Native.queryPort(context, 1, port);
    return port[1] == 0 ? Transport.INFINIBAND : Transport.ROCE;
  }

  private static Set<DeviceFeature> features(Transport transport, int[] said) {
    int vendor = said[VENDOR];
    // InfiniBand's transport, which RoCE shares, requires these of every device. On iWARP the
    // immediates are an extension, which no attribute announces.
    boolean ib = transport != Transport.IWARP;
    // Microsoft's MANA makes windows, but refuses the requests that bind and invalidate them.
    // On older kernels it gives no vendor, and does not claim invalidation either.
    boolean binds = vendor != MICROSOFT && said[INVALIDATION] != 0;
    Predicate<DeviceFeature> has =
        feature ->
            switch (feature) {
              case WRITE_WITH_IMMEDIATE -> ib || vendor == INTEL || vendor == ALIBABA;
              case SEND_WITH_IMMEDIATE -> ib || vendor == ALIBABA;
              case SEND_WITH_INVALIDATE -> binds;
              case ATOMICS -> said[ATOMICS] != 0;
              case WINDOWS -> binds && said[MAKES_WINDOWS] != 0;
              case SHARED_RECEIVE_QUEUE -> said[MAKES_SHARED_QUEUES] != 0;
              case ON_DEMAND_PAGING -> said[ON_DEMAND_PAGING] != 0;
              case RNR_RETRY -> ib;
              case READ_WITH_LOCAL_RIGHTS -> ib || vendor == SOFT_IWARP || vendor == ALIBABA;
            };
    return Stream.of(DeviceFeature.values()).filter(has).collect(Collectors.toSet());
  }
}
