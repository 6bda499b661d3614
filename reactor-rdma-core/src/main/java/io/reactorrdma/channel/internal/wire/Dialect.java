package io.reactorrdma.channel.internal.wire;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import org.jspecify.annotations.Nullable;

/**
 * How a stream tells its peer of bytes that it has written and of room that it has made, and learns
 * that the peer has heard. The methods that take something from the peer return how it breaks the
 * protocol, or null. Owned by the connection's loop.
 */
abstract sealed class Dialect permits ValkeyDialect, CountedDialect {
  final RcConnection connection;
  final StreamMemory memory;
  final ReceiveRing inbound;
  final StreamSends sends;
  final SendLedger ledger;

  /** Bytes that have been written, and of which the peer has not been told. */
  int unannounced;

  /** Whether the peer has been told anything since the last keepalive, with no proof to come. */
  boolean needsKeepalive;

  /** The send whose completion will show that the peer has heard of all before it, or -1. */
  int confirmingTag = -1;

  Dialect(StreamProtocol stream) {
    this.connection = stream.connection;
    this.memory = stream.memory;
    this.inbound = stream.inbound;
    this.sends = stream.sends;
    this.ledger = sends.ledger;
  }

  /** Takes a write with an immediate, or an empty send with one. */
  abstract @Nullable String onImmediate(Opcode arrival, int length, int immediate);

  /** Takes a control message that the dialects do not share. */
  @Nullable String onMessage(int opcode, int at) {
    return "malformed control message: unknown opcode " + opcode;
  }

  /** Anything at all has come from the peer. */
  void onHeard() {}

  void onReposted(int receives) {}

  /** Adds the write that has been gathered, and tells the peer of it if that may be done now. */
  abstract void addWrite();

  /** Adds what is not due yet, but is cheap beside the write that is about to be posted. */
  void addToWrite() {}

  /** Adds whatever credit and news of written bytes are due. */
  abstract void addNews();

  /** Adds what will confirm that the peer is there, and has all that was sent. */
  abstract void addKeepalive();

  /** Makes sure that the send that comes next, which is signalled, will be confirmed. */
  abstract void confirmNext();

  /** Returns whether the peer has a receive for a control message. */
  boolean allowsMessage() {
    return true;
  }

  void addMessage(Region region, int at, boolean mustSignal) {
    sends.add(Opcode.SEND, 0, mustSignal).local(region, at, ControlMessage.SIZE);
  }

  /** Holds nothing back from now on. */
  void hurry() {}

  /** Offers the receive ring, or its next part, if that is due. */
  final void addGrant() {
    if (inbound.needsGrant() && ledger.hasControlSlot() && sends.area.acquire()) {
      // The peer can claim bytes that it never wrote; they must not be old ones.
      int start = inbound.grantOffset();
      int length = inbound.grant();
      memory.ring.setZero(start, length);
      int at = sends.area.offset() + SendArea.GRANT;
      ControlMessage.putRegistration(
          memory.own,
          at,
          memory.ringRegion.address() + start,
          length,
          memory.ringRegion.remoteKey());
      addMessage(memory.ownRegion, at, false);
    }
  }
}
