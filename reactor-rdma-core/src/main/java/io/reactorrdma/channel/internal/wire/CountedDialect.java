package io.reactorrdma.channel.internal.wire;

import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import org.jspecify.annotations.Nullable;

/**
 * The way of two of our own ends on iWARP, with no immediates and no retries. It uses the sliding
 * window from the start, and Progress carries all news.
 *
 * <p>A message that finds no receive would end the connection, so each spends one credit, and
 * Progress gives back those of the receives that its sender has posted again. The last credit is
 * spent only on a message that gives back half of the sender's receives. So an end that has no
 * credit has always just given the other enough to answer, and no exchange of credits alone can go
 * on for ever.
 */
final class CountedDialect extends Dialect {
  /** With fewer receives, that rule would leave no credit for data. */
  static final int FEWEST_RECEIVES = 4;

  private final int peerReceives;
  private int credit;
  private int owed;

  CountedDialect(StreamProtocol stream, int peerReceives) {
    super(stream);
    this.peerReceives = peerReceives;
    this.credit = peerReceives;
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
    int receives = ControlMessage.receives(memory.own, at);
    if (Integer.toUnsignedLong(receives) > peerReceives - credit) {
      return "it gave back credit for receives that had not been used";
    }
    credit += receives;
    if (!inbound.receive(written)) {
      return "it wrote past the window, which had " + inbound.credit() + " bytes left";
    }
    connection.tally().add(Count.BYTES_RECEIVED, written);
    return renewed == 0 ? null : sends.onRenewal(renewed);
  }

  @Override
  void onReposted(int receives) {
    owed += receives;
  }

  @Override
  void addWrite() {
    unannounced += sends.gathered();
    sends.addWrite(Opcode.WRITE);
    addProgress();
  }

  @Override
  void addNews() {
    if (inbound.isPartial()) {
      inbound.settleLength(memory.claimWholeRing(connection));
    }
    if (!inbound.isGranted()) {
      addGrant();
    }
    addProgress();
  }

  private void addProgress() {
    boolean news = unannounced > 0 || inbound.needsRenewal();
    boolean mustGiveBack = credit > 0 && 2 * owed >= memory.layout.receives;
    if (inbound.isGranted()
        && ledger.hasControlSlot()
        && ((news && allowsMessage()) || mustGiveBack)) {
      int at = memory.layout.messageOffset(ledger.nextTag());
      ControlMessage.putProgress(memory.own, at, unannounced, inbound.renew(), owed);
      owed = 0;
      needsKeepalive |= unannounced > 0;
      unannounced = 0;
      addMessage(memory.ownRegion, at, false);
    }
  }

  /** On iWARP a write completes once TCP has it. Only a read waits for the peer's answer. */
  @Override
  void addKeepalive() {
    if (confirmingTag < 0) {
      confirmingTag = ledger.nextTag();
      needsKeepalive = false;
      sends.addSignalled(Opcode.READ).local(memory.ringRegion, inbound.length(), 1);
    }
  }

  @Override
  void confirmNext() {
    needsKeepalive = true;
  }

  @Override
  boolean allowsMessage() {
    return credit > 1;
  }

  @Override
  void addMessage(Region region, int at, boolean mustSignal) {
    credit--;
    super.addMessage(region, at, mustSignal);
  }
}
