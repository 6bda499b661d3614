package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.bulk.ControlPath;
import io.reactorrdma.channel.internal.bulk.LaneMessage;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Valkey Over RDMA on one connection: turns completions into readable bytes and credit, and bytes
 * into writes. It holds what the two {@link Dialect}s share, and runs no user code. Owned by the
 * connection's loop.
 */
final class StreamProtocol implements ControlPath {
  /** Keeps a write under every device's largest message, and lets the peer start on a long one. */
  private static final int MAX_WRITE = 64 * 1024;

  private static final int MAX_UNANSWERED = 16;

  final ReceiveWindow inbound;
  private final RcConnection connection;
  private final StreamMemory memory;
  private final StreamSends sends;
  private final SendArea area;
  private final SendWindow outbound;
  private final SendLedger ledger;
  private final PendingWrite pending;
  private final ReceiveSlots receives;
  private final boolean server;

  /** On iWARP, a server may send only once its client has. */
  private final boolean speaksSecond;

  /** The {@code select} of each GetServerFeature that awaits its answer. */
  private final ArrayDeque<Integer> questions = new ArrayDeque<>(0);

  private Dialect dialect;
  private @Nullable BulkLane lane;

  /** The send that reads the area's {@link SendArea#MESSAGE}, or -1. */
  private int messageTag = -1;

  private boolean probeWanted;
  private boolean usesEnd;
  private boolean peerEnded;
  private @Nullable String violation;

  StreamProtocol(
      RcConnection connection, StreamMemory memory, RdmaSettings settings, boolean server) {
    this.connection = connection;
    this.memory = memory;
    this.server = server;
    this.speaksSecond = server && connection.capabilities().runsOverTcp();
    this.receives = new ReceiveSlots(connection, memory);
    this.inbound = new ReceiveWindow(memory.layout.windowBytes, memory.layout.firstPartBytes);
    this.area = memory.sendArea;
    this.sends = new StreamSends(connection, area, settings.queueDepth());
    this.outbound = sends.window;
    this.ledger = sends.ledger;
    this.pending = new PendingWrite(connection, memory, outbound, ledger);
    // A server's first message can overtake the event that carries its hello.
    this.dialect = new ValkeyDialect(connection, memory, inbound, sends, false, false);
  }

  SendArea sendArea() {
    return area;
  }

  /** Takes what the ends have agreed, after the first receives are posted and before any send. */
  void follow(Agreement agreement, @Nullable BulkLane agreedLane) {
    ReceiveCredits credits = agreement.credits();
    dialect =
        credits != null
            ? new CountedDialect(connection, memory, inbound, sends, credits)
            : new ValkeyDialect(
                connection, memory, inbound, sends, agreement.sliding(), agreement.paced());
    usesEnd = agreement.extended();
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
    return ledger.hasUnsignalled() || dialect.unprobed;
  }

  /** Returns whether the peer may still lack any written byte, or the news of it. */
  boolean holdsData() {
    return ledger.holdsData()
        || dialect.unannounced > 0
        || dialect.unprobed
        || dialect.confirmingTag >= 0;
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
    dialect.onHeard();
    if (arrival == Opcode.WRITE_WITH_IMMEDIATE
        || (arrival == Opcode.SEND_WITH_IMMEDIATE && length == 0)) {
      violation = dialect.onImmediate(arrival, length, immediate);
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
        if (questions.size() == MAX_UNANSWERED) {
          violation = "over " + MAX_UNANSWERED + " feature requests await an answer";
        } else if (server) {
          questions.add(ControlMessage.select(in, at));
        }
      }
      case ControlMessage.SET_CLIENT_FEATURE, ControlMessage.KEEPALIVE -> {}
      default -> violation = dialect.onMessage(opcode, at);
    }
  }

  private void onRegistration(ByteBuf in, int at) {
    if (outbound.spent() < outbound.length()) {
      // Sent early, it says nothing of the writes in flight: a completion will have to.
      probeWanted |= ledger.holdsData();
    } else if (outbound.isKnown()) {
      ledger.confirmAllBut(0);
    }
    outbound.register(
        ControlMessage.address(in, at), ControlMessage.length(in, at), ControlMessage.key(in, at));
    ledger.peerWindowIs(outbound.length());
    connection.poster().expect(outbound.key());
    sends.stall.end();
  }

  /** Posts used receives again. This never waits for demand, which only the window answers to. */
  void repostReceives() {
    dialect.onReposted(receives.repost());
  }

  /** Returns how many more bytes can join the write being gathered. */
  int writable() {
    int room =
        (int) Math.min(outbound.credit(), Math.min(ledger.room(), MAX_WRITE)) - pending.length();
    if (outbound.credit() == 0 && outbound.isKnown()) {
      sends.stall.begin();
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
        dialect.addWrite(pending);
      }
    }
    return written;
  }

  /** Returns how long the peer must go untold of what has been written. Then call {@link #post}. */
  long announcementWaitNs() {
    return dialect.announcementWaitNs();
  }

  /** Returns whether the pacer has kept any news from the peer. */
  boolean isHoldingBack() {
    return dialect.isHoldingBack();
  }

  /** Holds nothing back from now on, as a close needs. */
  void hurry() {
    dialect.hurry();
    if (lane != null) {
      lane.hurry();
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
      dialect.addWrite(pending);
    }
    if (connection.isEstablished() && (outbound.isKnown() || !speaksSecond)) {
      dialect.addNews();
      addAnswer();
      if (probeWanted && ledger.hasControlSlot()) {
        probeWanted = false;
        dialect.addProbe();
      }
    }
    sends.post();
    if (lane != null) {
      lane.post();
    }
  }

  @Override
  public boolean canSend(boolean marker) {
    // The peer's first grant shows that it has heard what was agreed.
    return connection.isEstablished()
        && outbound.isKnown()
        && inbound.isGranted()
        && pending.length() == 0
        && (!marker || dialect.unannounced == 0)
        && ledger.hasControlSlot()
        && dialect.allowsMessage();
  }

  @Override
  public int nextTag() {
    return ledger.nextTag();
  }

  @Override
  public void send(Region region, int offset, boolean marker) {
    dialect.unprobed |= marker;
    dialect.addMessage(region, offset, false);
    sends.post();
  }

  @Override
  public void noteStall(boolean stalled) {
    if (stalled) {
      sends.stall.begin();
    } else {
      sends.stall.end();
    }
  }

  private void addAnswer() {
    if (!questions.isEmpty()
        && messageTag < 0
        && ledger.hasControlSlot()
        && dialect.allowsMessage()
        && area.acquire()) {
      int at = area.offset() + SendArea.MESSAGE;
      ControlMessage.putNoFeatures(memory.own, at, questions.remove());
      messageTag = ledger.nextTag();
      dialect.addMessage(memory.ownRegion, at, true);
    }
  }

  /** Announces the close, after all that has been written. Returns false if that has to wait. */
  boolean sendEnd() {
    if (!canSend(true) || messageTag >= 0 || !area.acquire()) {
      return false;
    }
    int at = area.offset() + SendArea.MESSAGE;
    ControlMessage.putEnd(memory.own, at);
    messageTag = ledger.nextTag();
    dialect.confirmNext();
    dialect.addMessage(memory.ownRegion, at, true);
    sends.post();
    return true;
  }

  /** Stops waiting for credit and for the pool: the stream has ended. */
  void stopWaiting() {
    sends.stall.end();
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
    if (messageTag >= 0 && !ledger.isInFlight(messageTag)) {
      messageTag = -1;
    }
    if (dialect.confirmingTag >= 0 && !ledger.isInFlight(dialect.confirmingTag)) {
      dialect.confirmingTag = -1;
    }
  }
}
