package io.reactorrdma.channel.internal;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.CmId;
import org.jspecify.annotations.Nullable;

/**
 * What one connection speaks. Two ends that have exchanged {@link Hello}s of the same version use
 * each extension that both allow. Any other pair keeps to Valkey's plain protocol.
 *
 * @param extended whether hellos were exchanged, so that each end announces an orderly close
 * @param credits set if receives are counted, and messages stand in for immediates
 * @param sliding whether immediates renew each window a part at a time
 * @param lane whether a bulk lane may be opened
 * @param paced whether the peer may be a Valkey server, which needs a {@link WritePacer}
 */
record Agreement(
    boolean extended,
    @Nullable ReceiveCredits credits,
    boolean sliding,
    boolean lane,
    boolean paced) {

  /** Returns this end's hello, or null if it keeps to Valkey's protocol with every peer. */
  static @Nullable Hello offer(
      StreamLayout layout, RdmaSettings settings, Capabilities device, boolean lane) {
    boolean sliding = settings.slidingWindow() && device.has(DeviceFeature.SEND_WITH_IMMEDIATE);
    return layout.mayCount || settings.slidingWindow()
        ? new Hello(layout.mayCount, lane, sliding, layout.receives)
        : null;
  }

  /** Throws an error, short enough to be a rejection's reason, if the two ends cannot talk. */
  static Agreement reach(@Nullable Hello own, byte[] peerData, Capabilities device, boolean server)
      throws RdmaException {
    Hello peer = Hello.decode(peerData);
    if (own == null || peer == null) {
      requireImmediates(device, peerData);
      boolean mayBeValkey = !server && device.transport() != Capabilities.Transport.SHARED_MEMORY;
      return new Agreement(false, null, false, false, mayBeValkey);
    }
    boolean lane = own.lane() && peer.lane();
    if (own.counted() && peer.counted()) {
      ReceiveCredits credits = new ReceiveCredits(own.receives(), peer.receives());
      return new Agreement(true, credits, false, lane, false);
    }
    requireImmediates(device, peerData);
    return new Agreement(true, null, own.sliding() && peer.sliding(), lane, false);
  }

  private static void requireImmediates(Capabilities device, byte[] peerData) throws RdmaException {
    if (device.has(DeviceFeature.WRITE_WITH_IMMEDIATE)) {
      return;
    }
    int version = Hello.versionOf(peerData);
    throw new RdmaException(
        version == 0 || version == CmId.WIRE_VERSION
            ? "The device %s has no write with immediate, which Valkey Over RDMA needs. Use TCP, or a current reactor-rdma at both ends"
                .formatted(device.device())
            : "The device %s has no write with immediate, so its wire version %d cannot talk to version %d. Use TCP, or one release at both ends"
                .formatted(device.device(), CmId.WIRE_VERSION, version));
  }
}
