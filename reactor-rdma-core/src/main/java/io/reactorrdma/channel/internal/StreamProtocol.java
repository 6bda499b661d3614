package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.bulk.ControlPath;
import io.reactorrdma.channel.internal.bulk.LaneMessage;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.connection.RcConnection;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Count;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Work;
import org.jspecify.annotations.Nullable;

/**
 * Valkey Over RDMA on one connection: turns completions into readable bytes and credit, and bytes
 * into writes. It runs no user code. Owned by the connection's loop.
 */
final class StreamProtocol implements ControlPath {
  /** Keeps a write under every device's largest message, and lets the peer start on a long one. */
  private static final int MAX_WRITE = 64 * 1024;

  final ReceiveWindow inbound;
  private final RcConnection connection;
  private final StreamMemory memory;
  private final SendArea area;
  private final Features features;
  private final CreditStall stall;

  private final SendWindow outbound = new SendWindow();
  private final SendLedger ledger;
  private final PendingWrite pending;
  private final ReceiveSlots receives;

  /** On iWARP, a server may send only once its client has. */
  private final boolean speaksSecond;

  private @Nullable ReceiveCredits credits;
  private @Nullable WritePacer pacer;
  private @Nullable BulkLane lane;

  /** Bytes that have been written without an immediate, and of which the peer has not been told. */
  private int unannounced;

  /**
   * Whether a message that no completion confirms has told the peer of bytes since the last probe.
   */
  private boolean unprobed;

  /** The send whose completion will show that the peer has heard of all before it, or -1. */
  private int confirmingTag = -1;

  private int featureTag = -1;
  private boolean probeWanted;
  private boolean added;
  private boolean usesEnd;
  private boolean peerEnded;

  private @Nullable String violation;

  StreamProtocol(
      RcConnection connection, StreamMemory memory, RdmaSettings settings, boolean server) {
    this.connection = connection;
    this.memory = memory;
    Capabilities device = connection.capabilities();
    this.features =
        new Features(
            server, settings.slidingWindow() && device.has(DeviceFeature.SEND_WITH_IMMEDIATE));
    this.speaksSecond = server && device.runsOverTcp();
    this.receives = new ReceiveSlots(connection, memory);
    this.stall = new CreditStall(connection.tally());
    this.area = memory.sendArea;
    this.inbound = new ReceiveWindow(memory.layout.windowBytes, memory.layout.firstPartBytes);
    this.ledger = new SendLedger(settings.queueDepth(), area.ringSize);
    this.pending = new PendingWrite(connection, memory, outbound, ledger);
  }

  SendArea sendArea() {
    return area;
  }

  /** Takes what the ends have agreed, after the first receives are posted and before any send. */
  void follow(Agreement agreement, @Nullable BulkLane agreedLane) {
    credits = agreement.credits();
    pacer = agreement.pacer();
    usesEnd = agreement.ends();
    lane = agreedLane;
  }

  @Nullable BulkLane lane() {
    return lane;
  }

  /** Returns whether a completion is due. */
  boolean awaitsCompletion() {
    return ledger.awaitsCompletion();
  }

  /** Returns whether something was sent that only a probe would confirm. */
  boolean needsProbe() {
    return ledger.hasUnsignalled() || unprobed;
  }

  /** Returns whether the peer may still lack any written byte, or the news of it. */
  boolean holdsData() {
    return ledger.holdsData() || unannounced > 0 || unprobed || confirmingTag >= 0;
  }

  boolean knowsPeerWindow() {
    return outbound.isKnown();
  }

  /** Returns whether both ends announce an orderly close, so that any other end is a reset. */
  boolean usesEnd() {
    return usesEnd;
  }

  /** Returns whether the peer has announced its close, after all its bytes. */
  boolean peerEnded() {
    return peerEnded;
  }

  /** Returns how the peer has broken the protocol, or null. Nothing after that is believed. */
  @Nullable String violation() {
    return violation;
  }

  void onReceive(int slot, Opcode arrival, int length, int immediate) {
    receives.onUsed();
    if (violation != null) {
      return;
    }
    if (pacer != null) {
      pacer.heard();
    }
    if (arrival == Opcode.WRITE_WITH_IMMEDIATE) {
      if (!inbound.receive(immediate)) {
        violation =
            "an immediate of %s bytes is past the window, which had %d left"
                .formatted(Integer.toUnsignedString(immediate), inbound.credit());
      } else if (immediate > length) {
        // The completion's length leaves out what the peer placed in the window directly.
        connection.tally().add(Count.BYTES_RECEIVED, immediate - length);
      }
    } else if (arrival == Opcode.SEND_WITH_IMMEDIATE && length == 0 && features.isSliding()) {
      onRenewal(immediate);
    } else if (length != ControlMessage.SIZE) {
      violation = "malformed control message: it has " + length + " bytes, not 32";
    } else {
      onControlMessage(StreamLayout.receiveOffset(slot));
    }
  }

  void onOversizedMessage() {
    if (violation == null) {
      violation = "malformed control message: it has more than 32 bytes";
    }
  }

  private void onControlMessage(int at) {
    ByteBuf in = memory.own;
    int opcode = ControlMessage.opcode(in, at);
    if (opcode == ControlMessage.PROGRESS && credits != null) {
      onProgress(in, at, credits);
      return;
    }
    if (opcode == LaneMessage.OPCODE && lane != null) {
      violation = lane.onMessage(LaneMessage.read(in, at), inbound.received());
      return;
    }
    if (opcode == ControlMessage.END && usesEnd) {
      peerEnded = true;
      return;
    }
    switch (opcode) {
      case ControlMessage.REGISTER_MEMORY -> onRegistration(in, at);
      case ControlMessage.GET_SERVER_FEATURE -> {
        if (!features.onGet(ControlMessage.select(in, at), ControlMessage.features(in, at))) {
          violation = "over " + Features.MAX_UNANSWERED + " feature requests await an answer";
        }
      }
      case ControlMessage.SET_CLIENT_FEATURE ->
          features.onSet(ControlMessage.select(in, at), ControlMessage.features(in, at));
      case ControlMessage.KEEPALIVE -> {}
      default -> violation = "malformed control message: unknown opcode " + opcode;
    }
  }

  private void onProgress(ByteBuf in, int at, ReceiveCredits counted) {
    int written = ControlMessage.written(in, at);
    if (!counted.take(ControlMessage.receives(in, at))) {
      violation = "it gave back credit for receives that had not been used";
    } else if (!inbound.receive(written)) {
      violation = "it wrote past the window, which had " + inbound.credit() + " bytes left";
    } else {
      connection.tally().add(Count.BYTES_RECEIVED, written);
      if (ControlMessage.renewed(in, at) != 0) {
        onRenewal(ControlMessage.renewed(in, at));
      }
    }
  }

  private void onRegistration(ByteBuf in, int at) {
    if (outbound.spent() < outbound.length()) {
      // Sent early, it says nothing of the writes in flight: a completion will have to.
      probeWanted |= ledger.holdsData();
    } else if (outbound.isKnown()) {
      ledger.confirmAllBut(0);
      features.onWindowUsedUp();
    }
    outbound.register(
        ControlMessage.address(in, at), ControlMessage.length(in, at), ControlMessage.key(in, at));
    ledger.peerWindowIs(outbound.length());
    connection.poster().expect(outbound.key());
    stall.end();
  }

  private void onRenewal(int bytes) {
    if (outbound.renew(bytes)) {
      ledger.confirmAllBut(outbound.spent());
      stall.end();
    } else {
      violation =
          "it renewed %s bytes of its window, of which %d were in use"
              .formatted(Integer.toUnsignedString(bytes), outbound.spent());
    }
  }

  /** Posts used receives again. This never waits for demand, which only the window answers to. */
  void repostReceives() {
    int count = receives.repost();
    if (credits != null) {
      credits.reposted(count);
    }
  }

  /** Returns how many more bytes can join the write being gathered. */
  int writable() {
    int room =
        (int) Math.min(outbound.credit(), Math.min(ledger.room(), MAX_WRITE)) - pending.length();
    if (outbound.credit() == 0 && outbound.isKnown()) {
      stall.begin();
    }
    return room > 0 && connection.isEstablished() && area.acquire() ? room : 0;
  }

  /** Copies as much as credit, slots and staging allow, and returns how much. Then call post. */
  int write(ByteBuf source, int index, int length) {
    int written = 0;
    for (int room; written < length && (room = writable()) > 0; ) {
      int bytes = Math.min(room, length - written);
      pending.add(source, index + written, bytes);
      written += bytes;
      if (bytes == room) {
        endWrite();
      }
    }
    return written;
  }

  private void endWrite() {
    int bytes = pending.length();
    int at = pending.ringOffset();
    unannounced += bytes;
    boolean usesUpCredit = bytes == outbound.credit();
    boolean withImmediate = credits == null && (usesUpCredit || announcementWaitNs() == 0);
    Work write = add(withImmediate ? Opcode.WRITE_WITH_IMMEDIATE : Opcode.WRITE, bytes, false);
    pending.moveTo(write, at);
    if (withImmediate) {
      announceWith(write);
    } else if (credits != null) {
      addProgress(credits);
    }
  }

  /** Returns how long the peer must go untold of what has been written. Then call {@link #post}. */
  long announcementWaitNs() {
    return pacer == null || !pacer.isPacing() || unannounced == 0 || outbound.credit() == 0
        ? 0
        : pacer.waitNs(unannounced, outbound.length(), connection.loop().ticker().nanoTime());
  }

  /** Returns whether the pacer has kept any news from the peer. */
  boolean isHoldingBack() {
    return pacer != null && unannounced > 0;
  }

  /** Holds nothing back from now on, as a close needs. */
  void hurry() {
    pacer = null;
    if (lane != null) {
      lane.hurry();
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

  private void addProgress(ReceiveCredits counted) {
    boolean news = unannounced > 0 || inbound.needsRenewal();
    if (inbound.isGranted()
        && ledger.hasControlSlot()
        && ((news && counted.allowsMessage()) || counted.mustGiveBack())) {
      int at = memory.layout.messageOffset(ledger.nextTag());
      ControlMessage.putProgress(memory.own, at, unannounced, inbound.renew(), counted.giveBack());
      unprobed |= unannounced > 0;
      unannounced = 0;
      add(Opcode.SEND, 0, false).local(memory.ownRegion, at, ControlMessage.SIZE);
    }
  }

  /** Posts what will confirm that the peer is there, and has all that was sent. */
  void probe() {
    probeWanted = true;
    post();
  }

  /** Posts, in one call, what was written and any control message that is due. */
  void post() {
    if (pending.length() > 0) {
      endWrite();
    }
    if (connection.isEstablished() && (outbound.isKnown() || !speaksSecond)) {
      addCredit();
      addAnnouncement();
      addFeatureMessage();
      addProbe();
    }
    postAdded();
    if (lane != null) {
      lane.post();
    }
  }

  private void postAdded() {
    if (added) {
      added = false;
      connection.poster().postSends();
    }
  }

  @Override
  public boolean canSend(boolean marker) {
    // The peer's first grant shows that it has heard what was agreed.
    return connection.isEstablished()
        && outbound.isKnown()
        && inbound.isGranted()
        && pending.length() == 0
        && (!marker || unannounced == 0)
        && ledger.hasControlSlot()
        && (credits == null || credits.allowsMessage());
  }

  @Override
  public int nextTag() {
    return ledger.nextTag();
  }

  @Override
  public void send(Region region, int offset, boolean marker) {
    unprobed |= marker;
    add(Opcode.SEND, 0, false).local(region, offset, ControlMessage.SIZE);
    postAdded();
  }

  @Override
  public void noteStall(boolean stalled) {
    if (stalled) {
      stall.begin();
    } else {
      stall.end();
    }
  }

  private void addCredit() {
    // A window that slides from the start is granted only once.
    if (inbound.isPartial()
        && (credits != null || (inbound.isGranted() && inbound.credit() == 0))) {
      inbound.settleLength(memory.claimWholeWindow(connection));
    }
    if (credits != null && inbound.isGranted()) {
      return; // The window slides, and its renewals travel with the announcements.
    }
    if (features.isSliding() && inbound.canSlide()) {
      if (inbound.needsRenewal() && ledger.hasControlSlot()) {
        add(Opcode.SEND_WITH_IMMEDIATE, 0, false).immediate(inbound.renew());
      }
    } else if (inbound.needsGrant() && ledger.hasControlSlot() && area.acquire()) {
      if (inbound.isGranted()) {
        features.onWindowUsedUp();
      }
      // An immediate can claim bytes that were never written; they must not be old ones.
      int start = inbound.grantOffset();
      int length = inbound.grant();
      memory.window.setZero(start, length);
      int at = area.offset() + SendArea.GRANT;
      ControlMessage.putRegistration(
          memory.own,
          at,
          memory.windowRegion.address() + start,
          length,
          memory.windowRegion.remoteKey());
      add(Opcode.SEND, 0, false).local(memory.ownRegion, at, ControlMessage.SIZE);
    }
  }

  private void addAnnouncement() {
    if (credits != null) {
      addProgress(credits);
    } else if (unannounced > 0 && ledger.hasControlSlot() && announcementWaitNs() == 0) {
      // Signalled, since the bytes that it tells of may have been confirmed already.
      confirmingTag = ledger.nextTag();
      announceWith(
          add(Opcode.WRITE_WITH_IMMEDIATE, 0, true).remote(outbound.base(), outbound.key()));
    }
  }

  private void addFeatureMessage() {
    if (features.hasMessage()
        && featureTag < 0
        && ledger.hasControlSlot()
        && (credits == null || credits.allowsMessage())
        && area.acquire()) {
      int at = area.offset() + SendArea.FEATURES;
      features.putMessage(memory.own, at);
      featureTag = ledger.nextTag();
      add(Opcode.SEND, 0, true).local(memory.ownRegion, at, ControlMessage.SIZE);
    }
  }

  /** Announces the close, after all that has been written. Returns false if that has to wait. */
  boolean sendEnd() {
    if (!canSend(true) || featureTag >= 0 || !area.acquire()) {
      return false;
    }
    int at = area.offset() + SendArea.FEATURES;
    ControlMessage.putEnd(memory.own, at);
    featureTag = ledger.nextTag();
    if (credits == null) {
      confirmingTag = featureTag;
    } else {
      unprobed = true;
    }
    add(Opcode.SEND, 0, true).local(memory.ownRegion, at, ControlMessage.SIZE);
    postAdded();
    return true;
  }

  private void addProbe() {
    if (!probeWanted || !ledger.hasControlSlot()) {
      return;
    }
    if (credits == null) {
      confirmingTag = unprobed ? ledger.nextTag() : confirmingTag;
      unprobed = false;
      // An empty plain write uses none of the peer's receives, which an idle libvalkey never
      // reposts.
      add(Opcode.WRITE, 0, true).remote(outbound.base(), outbound.key());
    } else if (confirmingTag < 0) {
      // On iWARP a write completes once TCP has it. Only a read waits for the peer's answer.
      confirmingTag = ledger.nextTag();
      unprobed = false;
      add(Opcode.READ, 0, true)
          .local(memory.windowRegion, inbound.length(), 1)
          .remote(outbound.base(), outbound.key());
    }
    probeWanted = false;
  }

  private Work add(Opcode opcode, int stagedBytes, boolean mustSignal) {
    added = true;
    if (credits != null && opcode.usesReceive()) {
      credits.spend();
    }
    int tag = ledger.nextTag();
    area.count(Math.max(stagedBytes, ControlMessage.SIZE));
    // A borrowed area must go back as soon as it can, so all that is sent from it is signalled.
    return connection
        .poster()
        .addSend(opcode, tag, ledger.add(stagedBytes, mustSignal || area.isBorrowed()));
  }

  /** Stops waiting for credit and for the pool: the stream has ended. */
  void stopWaiting() {
    stall.end();
    area.stopWaiting();
  }

  /** Returns a borrowed area to the pool, if nothing is in flight. */
  void endTurnIfIdle() {
    if (ledger.isEmpty() && area.release()) {
      ledger.rewind();
    }
  }

  void onSent(int tag) {
    ledger.complete(tag);
    endTurnIfIdle();
    if (featureTag >= 0 && !ledger.isInFlight(featureTag)) {
      featureTag = -1;
    }
    if (confirmingTag >= 0 && !ledger.isInFlight(confirmingTag)) {
      confirmingTag = -1;
    }
  }
}
