package io.reactorrdma.channel.internal;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import org.jspecify.annotations.Nullable;

/**
 * The way of two of our own ends on iWARP, with no immediates and no retries. Each message spends a
 * {@linkplain ReceiveCredits credit}, the window slides from the start, and Progress carries all
 * news.
 */
final class CountedDialect extends Dialect {
  private final ReceiveCredits credits;

  CountedDialect(
      RcConnection connection,
      StreamMemory memory,
      ReceiveWindow inbound,
      StreamSends sends,
      ReceiveCredits credits) {
    super(connection, memory, inbound, sends);
    this.credits = credits;
  }

  @Override
  String onImmediate(Opcode arrival, int length, int immediate) {
    return "it sent an immediate, though receives are counted";
  }

  @Override
  @Nullable String onMessage(int opcode, int at) {
    if (opcode != ControlMessage.PROGRESS) {
      return super.onMessage(opcode, at);
    }
    int written = ControlMessage.written(memory.own, at);
    int renewed = ControlMessage.renewed(memory.own, at);
    if (!credits.take(ControlMessage.receives(memory.own, at))) {
      return "it gave back credit for receives that had not been used";
    }
    if (!inbound.receive(written)) {
      return "it wrote past the window, which had " + inbound.credit() + " bytes left";
    }
    connection.tally().add(Count.BYTES_RECEIVED, written);
    return renewed == 0 ? null : sends.onRenewal(renewed);
  }

  @Override
  void onReposted(int receives) {
    credits.reposted(receives);
  }

  @Override
  void addWrite(PendingWrite pending) {
    unannounced += pending.length();
    sends.addWrite(Opcode.WRITE, pending);
    addProgress();
  }

  @Override
  void addNews() {
    if (inbound.isPartial()) {
      inbound.settleLength(memory.claimWholeWindow(connection));
    }
    if (!inbound.isGranted()) {
      addGrant();
    }
    addProgress();
  }

  private void addProgress() {
    boolean news = unannounced > 0 || inbound.needsRenewal();
    if (inbound.isGranted()
        && ledger.hasControlSlot()
        && ((news && credits.allowsMessage()) || credits.mustGiveBack())) {
      int at = memory.layout.messageOffset(ledger.nextTag());
      ControlMessage.putProgress(memory.own, at, unannounced, inbound.renew(), credits.giveBack());
      unprobed |= unannounced > 0;
      unannounced = 0;
      addMessage(memory.ownRegion, at, false);
    }
  }

  /** On iWARP a write completes once TCP has it. Only a read waits for the peer's answer. */
  @Override
  void addProbe() {
    if (confirmingTag < 0) {
      confirmingTag = ledger.nextTag();
      unprobed = false;
      sends.addSignalled(Opcode.READ).local(memory.windowRegion, inbound.length(), 1);
    }
  }

  @Override
  void confirmNext() {
    unprobed = true;
  }

  @Override
  boolean allowsMessage() {
    return credits.allowsMessage();
  }

  @Override
  void addMessage(Region region, int at, boolean mustSignal) {
    credits.spend();
    super.addMessage(region, at, mustSignal);
  }
}
