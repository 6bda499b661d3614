package io.reactorrdma.channel.internal;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import org.jspecify.annotations.Nullable;

/**
 * How one connection tells its peer of the bytes that it has written, as follows from the device
 * and from the peer's {@link Hello}. With neither part, each write carries an immediate.
 *
 * @param credits set if receives are counted, and messages stand in for immediates
 * @param pacer set if the peer may be a Valkey server
 * @param ends whether each end announces an orderly close
 */
record Agreement(@Nullable ReceiveCredits credits, @Nullable WritePacer pacer, boolean ends) {
  /** Returns the private data for a connect, or for the answer to a request that had a hello. */
  static byte[] offer(StreamLayout layout, RdmaSettings settings, boolean lane) {
    return saysHello(layout, settings)
        ? new Hello(layout.mayCount, lane, true, layout.receives).encode()
        : new byte[0];
  }

  private static boolean saysHello(StreamLayout layout, RdmaSettings settings) {
    return layout.mayCount || settings.slidingWindow();
  }

  /** Throws an error, short enough to be a rejection's reason, if the two ends cannot talk. */
  static Agreement reach(
      StreamLayout layout,
      RdmaSettings settings,
      Capabilities device,
      @Nullable Hello peer,
      boolean server)
      throws RdmaException {
    boolean ends = peer != null && peer.ends() && saysHello(layout, settings);
    if (layout.mayCount && peer != null && peer.counted()) {
      return new Agreement(new ReceiveCredits(layout.receives, peer.receives()), null, ends);
    }
    if (!device.has(DeviceFeature.WRITE_WITH_IMMEDIATE)) {
      throw new RdmaException(
          "The device %s has no write with immediate, which Valkey Over RDMA needs. Use TCP, or a current reactor-rdma at both ends"
              .formatted(device.device()));
    }
    boolean mayBeValkey =
        peer == null && !server && device.transport() != Capabilities.Transport.SHARED_MEMORY;
    return new Agreement(null, mayBeValkey ? new WritePacer() : null, ends);
  }
}
