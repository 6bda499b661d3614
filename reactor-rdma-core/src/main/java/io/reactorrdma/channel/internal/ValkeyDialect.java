package io.reactorrdma.channel.internal;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Work;
import org.jspecify.annotations.Nullable;

/**
 * Valkey's way: a write's immediate tells of its bytes, and a window is offered again once it has
 * been used up. Between two of our own ends the window slides instead, and an empty send's
 * immediate renews it.
 */
final class ValkeyDialect extends Dialect {
  private final boolean sliding;
  private @Nullable WritePacer pacer;

  ValkeyDialect(
      RcConnection connection,
      StreamMemory memory,
      ReceiveWindow inbound,
      StreamSends sends,
      boolean sliding,
      boolean paced) {
    super(connection, memory, inbound, sends);
    this.sliding = sliding;
    this.pacer = paced ? new WritePacer() : null;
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
      // The completion's length leaves out what the peer placed in the window directly.
      connection.tally().add(Count.BYTES_RECEIVED, immediate - length);
    }
    return null;
  }

  @Override
  void addWrite(PendingWrite pending) {
    unannounced += pending.length();
    if (pending.length() == sends.window.credit() || announcementWaitNs() == 0) {
      announceWith(sends.addWrite(Opcode.WRITE_WITH_IMMEDIATE, pending));
    } else {
      sends.addWrite(Opcode.WRITE, pending);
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
      inbound.settleLength(memory.claimWholeWindow(connection));
    }
    if (!sliding || !inbound.canSlide()) {
      addGrant();
    } else if (inbound.needsRenewal() && ledger.hasControlSlot()) {
      sends.add(Opcode.SEND_WITH_IMMEDIATE, 0, false).immediate(inbound.renew());
    }
    if (unannounced > 0 && ledger.hasControlSlot() && announcementWaitNs() == 0) {
      // Signalled, since the bytes that it tells of may have been confirmed already.
      confirmNext();
      announceWith(sends.addSignalled(Opcode.WRITE_WITH_IMMEDIATE));
    }
  }

  @Override
  void addProbe() {
    if (unprobed) {
      unprobed = false;
      confirmNext();
    }
    // An empty plain write uses none of the peer's receives, which an idle libvalkey never reposts.
    sends.addSignalled(Opcode.WRITE);
  }

  @Override
  void confirmNext() {
    confirmingTag = ledger.nextTag();
  }

  @Override
  boolean isHoldingBack() {
    return pacer != null && unannounced > 0;
  }

  @Override
  long announcementWaitNs() {
    return pacer == null || !pacer.isPacing() || unannounced == 0 || sends.window.credit() == 0
        ? 0
        : pacer.waitNs(unannounced, sends.window.length(), connection.loop().ticker().nanoTime());
  }

  @Override
  void hurry() {
    pacer = null;
  }
}
