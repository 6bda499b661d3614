package io.reactorrdma.channel.internal.wire;

import io.netty.buffer.ByteBuf;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.bulk.ControlPath;
import io.reactorrdma.channel.internal.bulk.LaneMessage;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.keepalive.KeepaliveTimer;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Valkey Over RDMA on one connection: turns completions into readable bytes and credit, and bytes
 * into writes. It holds what the two {@link Dialect}s share, and runs no user code. Owned by the
 * connection's loop.
 */
public final class StreamProtocol implements ControlPath, KeepaliveTimer.Sender {
  private static final int MAX_UNANSWERED = 16;

  /** For how many ticks of the keepalive timer a write counts as recent. */
  private static final int RECENT_TICKS = 2;

  public final StreamMemory memory;
  public final ReceiveRing inbound;
  final RcConnection connection;
  final StreamSends sends;
  private final RdmaSettings settings;
  private final SendArea area;
  private final PeerRing outbound;
  private final SendLedger ledger;
  private final KeepaliveTimer keepalive;
  private final @Nullable Hello hello;
  private final boolean server;

  /** On iWARP, a server may send only once its client has. */
  private final boolean speaksSecond;

  /** The {@code select} of each GetServerFeature that awaits its answer. */
  private final ArrayDeque<Integer> questions = new ArrayDeque<>(0);

  private Dialect dialect;
  private @Nullable BulkLane lane;

  /** The send that reads the area's {@link SendArea#MESSAGE}, or -1. */
  private int messageTag = -1;

  private int usedReceives;
  private int nextReceive;
  private int recentTicksLeft;
  private long ungrantedNs;
  private boolean keepaliveDue;
  private boolean extended;
  private boolean peerEnded;

  /** How the peer has broken the protocol. Nothing after that is believed. */
  private @Nullable String violation;

  /** Posts the first receives. */
  public StreamProtocol(
      RcConnection connection, StreamMemory memory, RdmaSettings settings, boolean server) {
    this.connection = connection;
    this.memory = memory;
    this.settings = settings;
    this.server = server;
    this.speaksSecond = server && connection.capabilities().runsOverTcp();
    this.inbound = new ReceiveRing(memory.layout.ringBytes, memory.layout.firstPartBytes);
    this.sends = new StreamSends(connection, memory, settings.queueDepth());
    this.area = sends.area;
    this.outbound = sends.outbound;
    this.ledger = sends.ledger;
    this.keepalive = new KeepaliveTimer(connection, settings, this);
    this.hello = Hello.offer(connection, settings, memory.layout);
    // A server's first message can overtake the event that carries its hello.
    this.dialect = new ValkeyDialect(this, false, false);
    this.usedReceives = memory.layout.receives;
    repostReceives();
  }

  /** Returns the private data of a connect, or of an accept once the ends have agreed. */
  public byte[] privateData() {
    return hello == null || (server && !extended) ? new byte[0] : hello.encode();
  }

  /**
   * Settles what the ends speak, before any send. Two that exchange {@link Hello}s of the same
   * version use each extension that both allow. Any other pair keeps to Valkey's plain protocol.
   *
   * @return the bulk lane, if one may be opened
   * @throws RdmaException if the two ends cannot talk
   */
  public @Nullable BulkLane agree(byte[] peerData, BulkLane.Owner owner) throws RdmaException {
    Capabilities device = connection.capabilities();
    Hello peer = Hello.decode(peerData);
    if (hello == null || peer == null) {
      ValkeyDialect.requireImmediates(device, peerData);
      boolean mayBeValkey = !server && device.transport() != Capabilities.Transport.SHARED_MEMORY;
      dialect = new ValkeyDialect(this, false, mayBeValkey);
      return null;
    }
    if (hello.counted() && peer.counted()) {
      dialect = new CountedDialect(this, peer.receives());
    } else {
      ValkeyDialect.requireImmediates(device, peerData);
      dialect = new ValkeyDialect(this, hello.sliding() && peer.sliding(), false);
    }
    extended = true;
    if (hello.lane() && peer.lane()) {
      lane = new BulkLane(connection, settings, server, this, owner);
    }
    return lane;
  }

  /** The connection is established. */
  public void start() {
    post();
    keepalive.start();
  }

  /** Returns whether the peer may still lack any written byte, or the news of it. */
  public boolean holdsData() {
    return ledger.holdsData()
        || dialect.unannounced > 0
        || dialect.needsKeepalive
        || dialect.confirmingTag >= 0;
  }

  /** Returns whether the last bytes were written just now, and have had no answer. */
  public boolean awaitsReader() {
    return recentTicksLeft > 0;
  }

  /** Returns whether the peer has offered its receive ring. */
  public boolean hasGrant() {
    return outbound.isKnown();
  }

  /** Returns whether both ends announce an orderly close, so that any other end is a reset. */
  public boolean usesEnd() {
    return extended;
  }

  /** Returns whether the peer has announced its close, after all its bytes. */
  public boolean peerEnded() {
    return peerEnded;
  }

  /** Returns how the peer has broken the protocol, or null. */
  public @Nullable RdmaException violation() {
    return violation == null
        ? null
        : new RdmaException(peer() + " broke the Valkey Over RDMA protocol: " + violation);
  }

  /** Returns the peer's address, for messages. */
  public String peer() {
    return NetUtil.toSocketAddressString(connection.remoteAddress());
  }

  public void onReceive(int slot, Opcode arrival, int length, int immediate) {
    usedReceives++;
    keepalive.heard();
    recentTicksLeft = arrival == Opcode.WRITE_WITH_IMMEDIATE ? 0 : recentTicksLeft;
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

  public void onOversizedMessage() {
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
    if (opcode == ControlMessage.END && extended) {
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
      keepaliveDue |= ledger.holdsData();
    } else if (outbound.isKnown()) {
      ledger.confirmAllBut(0);
    }
    outbound.register(
        ControlMessage.address(in, at), ControlMessage.length(in, at), ControlMessage.key(in, at));
    ledger.peerRingIs(outbound.length());
    connection.poster().expect(outbound.key());
    sends.noteStall(false);
  }

  /**
   * Posts used receives again, a batch at a time. This never waits for demand, which only the
   * receive ring answers to. With a shared receive queue the stream has none.
   */
  public void repostReceives() {
    int slots = memory.layout.receives;
    if (usedReceives < memory.layout.repostBatch || slots == 0 || connection.isEnding()) {
      return;
    }
    dialect.onReposted(usedReceives);
    for (; usedReceives > 0; usedReceives--) {
      int at = StreamLayout.receiveOffset(nextReceive);
      connection.poster().addReceive(nextReceive, memory.ownRegion, at, ControlMessage.SIZE);
      nextReceive = nextReceive + 1 == slots ? 0 : nextReceive + 1;
    }
    connection.poster().postReceives();
  }

  /** Copies as much as credit, slots and staging allow, and returns how much. Then post it. */
  public int write(ByteBuf source, int index, int length) {
    int written = 0;
    for (int room; written < length && (room = sends.writable()) > 0; ) {
      int bytes = Math.min(room, length - written);
      sends.gather(source, index + written, bytes);
      recentTicksLeft = RECENT_TICKS;
      written += bytes;
      if (bytes == room) {
        dialect.addWrite();
      }
    }
    return written;
  }

  /** Returns how many of the last bytes written the peer has not given back to the receive ring. */
  public long unconfirmed() {
    return outbound.spent() + sends.gathered();
  }

  /** Holds nothing back from now on, as a close needs. */
  public void hurry() {
    dialect.hurry();
    if (lane != null) {
      lane.hurry();
    }
  }

  @Override
  public boolean onTick(long tickNs) {
    recentTicksLeft = Math.max(0, recentTicksLeft - 1);
    if (!outbound.isKnown()) {
      awaitFirstGrant(tickNs);
    } else if (lane != null) {
      lane.onTick(tickNs);
    }
    return outbound.isKnown();
  }

  private void awaitFirstGrant(long tickNs) {
    ungrantedNs += tickNs;
    Duration limit = settings.connectTimeout();
    if (!limit.isZero() && ungrantedNs > limit.toNanos()) {
      connection.end(
          new RdmaException(
              "%s has offered no window after %d ms. Does it speak Valkey Over RDMA?"
                  .formatted(peer(), limit.toMillis())));
    }
  }

  @Override
  public boolean awaitsCompletion() {
    return ledger.awaitsCompletion();
  }

  @Override
  public boolean hasUnsignalled() {
    return ledger.hasUnsignalled() || dialect.needsKeepalive;
  }

  /** Posts what will confirm that the peer is there, and has all that was sent. */
  @Override
  public void probe() {
    keepaliveDue = true;
    post();
  }

  /** Posts, in one call, what was written and any control message that is due. */
  public void postWritten() {
    if (sends.gathered() > 0) {
      dialect.addWrite();
      dialect.addToWrite();
    }
    post();
  }

  /** Posts any control message that is due. */
  public void post() {
    if (connection.isEstablished() && (outbound.isKnown() || !speaksSecond)) {
      dialect.addNews();
      addAnswer();
      if (keepaliveDue && ledger.hasControlSlot()) {
        keepaliveDue = false;
        dialect.addKeepalive();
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
        && sends.gathered() == 0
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
    dialect.needsKeepalive |= marker;
    dialect.addMessage(region, offset, false);
    sends.post();
  }

  @Override
  public void noteStall(boolean stalled) {
    sends.noteStall(stalled);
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
  public boolean sendEnd() {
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

  /** Stops the timers, and the waits for credit and for staging memory: the stream has ended. */
  public void stop() {
    keepalive.stop();
    dialect.hurry();
    sends.noteStall(false);
    area.stopWaiting();
  }

  /** Returns a borrowed area to the pool, if nothing is in flight. */
  public void endTurnIfIdle() {
    if (ledger.isEmpty() && area.release()) {
      ledger.rewind();
    }
  }

  public void onSent(int tag) {
    keepalive.confirmed();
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
