package io.reactorrdma.channel.internal.wire;

import io.netty.util.concurrent.Future;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Work;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Valkey's way: a write's immediate tells of its bytes, and a receive ring is offered again once it
 * has been used up. Between two of our own ends the sliding window takes the place of that, and an
 * empty send's immediate is its renewal.
 */
final class ValkeyDialect extends Dialect {
  /** News that is due may lack a send slot, and then its timer must not spin. */
  private static final long LEAST_TIMER_NS = TimeUnit.MILLISECONDS.toNanos(1);

  private final StreamProtocol stream;
  private final boolean sliding;
  private @Nullable WritePacer pacer;

  /** Set while the pacer keeps news from the peer. */
  private @Nullable Future<?> timer;

  /**
   * @param paced whether the peer may be a Valkey server, which needs a {@link WritePacer}
   */
  ValkeyDialect(StreamProtocol stream, boolean sliding, boolean paced) {
    super(stream);
    this.stream = stream;
    this.sliding = sliding;
    this.pacer = paced ? new WritePacer() : null;
  }

  /** Throws an error, short enough to be a rejection's reason, if the device cannot speak it. */
  static void requireImmediates(Capabilities device, byte[] peerData) throws RdmaException {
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

  @Override
  void onHeard() {
    if (pacer != null) {
      pacer.heard();
    }
  }

  @Override
  @Nullable String onImmediate(Opcode arrival, int length, int immediate) {
    if (arrival == Opcode.SEND_WITH_IMMEDIATE) {
      return sliding
          ? sends.onRenewal(immediate)
          : "malformed control message: a renewal, though the window does not slide";
    }
    if (!inbound.receive(immediate)) {
      return "an immediate of %s bytes is past the window, which had %d left"
          .formatted(Integer.toUnsignedString(immediate), inbound.credit());
    }
    if (immediate > length) {
      // The completion's length leaves out what the peer placed in the receive ring directly.
      connection.tally().add(Count.BYTES_RECEIVED, immediate - length);
    }
    return null;
  }

  @Override
  void addWrite() {
    unannounced += sends.gathered();
    if (sends.gathered() == sends.outbound.credit() || announcementWaitNs() == 0) {
      announceWith(sends.addWrite(Opcode.WRITE_WITH_IMMEDIATE));
    } else {
      sends.addWrite(Opcode.WRITE);
    }
  }

  /** A renewal that goes with a request or a reply costs no post or wake-up of its own. */
  @Override
  void addToWrite() {
    if (sliding && inbound.meritsRenewal() && inbound.canSlide() && inbound.credit() > 0) {
      addRenewal();
    }
  }

  private void addRenewal() {
    if (ledger.hasControlSlot()) {
      sends.add(Opcode.SEND_WITH_IMMEDIATE, 0, false).immediate(inbound.renew());
    }
  }

  private void announceWith(Work write) {
    write.immediate(unannounced);
    unannounced = 0;
    if (pacer != null) {
      pacer.sent();
      if (pacer.isPacing()) {
        pacer.sentAt(connection.loop().ticker().nanoTime());
      }
    }
  }

  @Override
  void addNews() {
    if (inbound.isPartial() && inbound.isGranted() && inbound.credit() == 0) {
      inbound.settleLength(memory.claimWholeRing(connection));
    }
    if (!sliding || !inbound.canSlide()) {
      addGrant();
    } else if (inbound.needsRenewal()) {
      addRenewal();
    }
    if (unannounced > 0 && ledger.hasControlSlot() && announcementWaitNs() == 0) {
      // Signalled, since the bytes that it tells of may have been confirmed already.
      confirmNext();
      announceWith(sends.addSignalled(Opcode.WRITE_WITH_IMMEDIATE));
    }
    if (pacer != null && unannounced > 0 && timer == null) {
      long waitNs = Math.max(LEAST_TIMER_NS, announcementWaitNs());
      timer = connection.loop().schedule(this::announceLate, waitNs, TimeUnit.NANOSECONDS);
    }
  }

  private void announceLate() {
    timer = null;
    connection.guard(stream::post);
  }

  @Override
  void addKeepalive() {
    if (needsKeepalive) {
      needsKeepalive = false;
      confirmNext();
    }
    // An empty plain write uses none of the peer's receives, which an idle libvalkey never reposts.
    sends.addSignalled(Opcode.WRITE);
  }

  @Override
  void confirmNext() {
    confirmingTag = ledger.nextTag();
  }

  /** Returns how long the peer must go untold of what has been written. */
  private long announcementWaitNs() {
    return pacer == null || !pacer.isPacing() || unannounced == 0 || sends.outbound.credit() == 0
        ? 0
        : pacer.waitNs(unannounced, sends.outbound.length(), connection.loop().ticker().nanoTime());
  }

  @Override
  void hurry() {
    pacer = null;
    if (timer != null) {
      timer.cancel(false);
    }
  }
}
