package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.connection.RcConnection;
import io.reactorrdma.verbs.internal.Count;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Work;
import org.jspecify.annotations.Nullable;

/**
 * Valkey Over RDMA on one connection: turns completions into readable bytes and credit, and bytes
 * into writes. It runs no user code. Owned by the connection's loop.
 */
final class StreamProtocol {
  /** Keeps a write under every device's largest message, and lets the peer start on a long one. */
  private static final int MAX_WRITE = 64 * 1024;

  private final RcConnection connection;
  private final StreamMemory memory;
  private final SendArea area;
  private final Features features;
  private final CreditStall stall;
  private final ReceiveWindow inbound;
  private final SendWindow outbound = new SendWindow();
  private final SendLedger ledger;

  private int usedReceives = StreamMemory.RECEIVES;
  private int nextReceive;
  private int featureTag = -1;
  private boolean probeWanted;
  private boolean added;
  private int gathered;

  /** How many of the gathered bytes, from the first, are in the peer's window already. */
  private int placed;

  private @Nullable String violation;

  StreamProtocol(
      RcConnection connection, StreamMemory memory, RdmaSettings settings, boolean server) {
    this.connection = connection;
    this.memory = memory;
    this.features = new Features(server, settings.slidingWindow());
    this.stall = new CreditStall(connection.tally());
    this.area = memory.sendArea;
    this.inbound = new ReceiveWindow(memory.window.capacity());
    this.ledger = new SendLedger(settings.queueDepth(), area.ringSize);
  }

  SendArea sendArea() {
    return area;
  }

  SendLedger ledger() {
    return ledger;
  }

  boolean knowsPeerWindow() {
    return outbound.isKnown();
  }

  /** Returns how the peer has broken the protocol, or null. Nothing after that is believed. */
  @Nullable String violation() {
    return violation;
  }

  void onReceive(int slot, Opcode arrival, int length, int immediate) {
    usedReceives++;
    if (violation != null) {
      return;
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
      onControlMessage(StreamMemory.receiveOffset(slot));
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

  /**
   * Posts used receives again. This never waits for demand: the protocol has no credit for them.
   */
  void repostReceives() {
    if (area.isBorrowed() || usedReceives < StreamMemory.REPOST_BATCH || connection.isEnding()) {
      return;
    }
    for (; usedReceives > 0; usedReceives--) {
      connection
          .poster()
          .addReceive(
              nextReceive,
              memory.ownRegion,
              StreamMemory.receiveOffset(nextReceive),
              ControlMessage.SIZE);
      nextReceive = nextReceive + 1 == StreamMemory.RECEIVES ? 0 : nextReceive + 1;
    }
    connection.poster().postReceives();
  }

  int readable() {
    return inbound.readable();
  }

  /** Copies out, since a slice would hold the window up and the peer could change it. */
  void read(ByteBuf target, int bytes) {
    int beforeWrap = Math.min(bytes, inbound.length() - inbound.readOffset());
    target.writeBytes(memory.window, inbound.readOffset(), beforeWrap);
    if (beforeWrap < bytes) {
      target.writeBytes(memory.window, 0, bytes - beforeWrap);
    }
    inbound.deliver(bytes);
  }

  void discardReadable() {
    inbound.deliver(inbound.readable());
  }

  /** Returns how many more bytes can join the write being gathered. */
  int writable() {
    int room = (int) Math.min(outbound.credit(), Math.min(ledger.room(), MAX_WRITE)) - gathered;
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
      gather(source, index + written, bytes);
      gathered += bytes;
      written += bytes;
      if (bytes == room) {
        endWrite();
      }
    }
    return written;
  }

  private void gather(ByteBuf source, int index, int bytes) {
    if (gathered == placed
        && connection
            .poster()
            .place(source, index, bytes, outbound.next() + gathered, outbound.key())) {
      placed += bytes;
    } else {
      source.getBytes(
          index,
          memory.own,
          area.offset() + SendArea.RING + ledger.writeOffset() + gathered,
          bytes);
    }
  }

  private void endWrite() {
    int bytes = gathered;
    int skipped = placed;
    gathered = 0;
    placed = 0;
    int at = area.offset() + SendArea.RING + ledger.writeOffset();
    add(Opcode.WRITE_WITH_IMMEDIATE, bytes, false)
        .local(memory.ownRegion, at + skipped, bytes - skipped)
        .remote(outbound.take(bytes) + skipped, outbound.key())
        .immediate(bytes);
  }

  /** Asks that the next post confirm that the peer is there, and has all that was sent. */
  void probe() {
    probeWanted = true;
  }

  /** Posts, in one call, what was written and any control message that is due. */
  void post() {
    if (gathered > 0) {
      endWrite();
    }
    if (connection.isEstablished()) {
      addControlMessages();
    }
    if (added) {
      added = false;
      connection.poster().postSends();
    }
  }

  private void addControlMessages() {
    if (features.isSliding() && inbound.isGranted()) {
      if (inbound.needsRenewal() && ledger.hasControlSlot()) {
        add(Opcode.SEND_WITH_IMMEDIATE, 0, false).immediate(inbound.renew());
      }
    } else if (inbound.needsGrant() && ledger.hasControlSlot() && area.acquire()) {
      if (inbound.isGranted()) {
        features.onWindowUsedUp();
      }
      // An immediate can claim bytes that were never written; they must not be old ones.
      memory.window.setZero(0, inbound.length());
      inbound.grant();
      int at = area.offset() + SendArea.GRANT;
      ControlMessage.putRegistration(
          memory.own,
          at,
          memory.windowRegion.address(),
          inbound.length(),
          memory.windowRegion.remoteKey());
      add(Opcode.SEND, 0, false).local(memory.ownRegion, at, ControlMessage.SIZE);
    }
    if (features.hasMessage() && featureTag < 0 && ledger.hasControlSlot() && area.acquire()) {
      int at = area.offset() + SendArea.FEATURES;
      features.putMessage(memory.own, at);
      featureTag = ledger.nextTag();
      add(Opcode.SEND, 0, true).local(memory.ownRegion, at, ControlMessage.SIZE);
    }
    if (probeWanted && ledger.hasControlSlot()) {
      probeWanted = false;
      // An empty plain write uses none of the peer's receives, which an idle libvalkey never
      // reposts.
      add(Opcode.WRITE, 0, true).remote(outbound.base(), outbound.key());
    }
  }

  private Work add(Opcode opcode, int stagedBytes, boolean mustSignal) {
    added = true;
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
  }
}
