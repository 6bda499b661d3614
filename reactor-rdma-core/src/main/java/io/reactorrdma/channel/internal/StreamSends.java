package io.reactorrdma.channel.internal;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Work;
import org.jspecify.annotations.Nullable;

/**
 * A stream's sending side, whatever its {@link Dialect}: the peer's window, and the requests in
 * flight. Owned by the connection's loop.
 */
final class StreamSends {
  final SendWindow window = new SendWindow();
  final SendLedger ledger;
  final SendArea area;
  final CreditStall stall;

  private final RcConnection connection;
  private boolean added;

  StreamSends(RcConnection connection, SendArea area, int depth) {
    this.connection = connection;
    this.area = area;
    this.ledger = new SendLedger(depth, area.ringSize);
    this.stall = new CreditStall(connection.tally());
  }

  /** Adds a request, which the next {@link #post} hands to the device. */
  Work add(Opcode opcode, int stagedBytes, boolean mustSignal) {
    added = true;
    int tag = ledger.nextTag();
    area.count(Math.max(stagedBytes, ControlMessage.SIZE));
    // A borrowed area must go back as soon as it can, so all that is sent from it is signalled.
    return connection
        .poster()
        .addSend(opcode, tag, ledger.add(stagedBytes, mustSignal || area.isBorrowed()));
  }

  /** Adds the write that has been gathered. */
  Work addWrite(Opcode opcode, PendingWrite pending) {
    int at = pending.ringOffset();
    Work write = add(opcode, pending.length(), false);
    pending.moveTo(write, at);
    return write;
  }

  /** Adds a signalled request on the start of the peer's window. */
  Work addSignalled(Opcode opcode) {
    return add(opcode, 0, true).remote(window.base(), window.key());
  }

  void post() {
    if (added) {
      added = false;
      connection.poster().postSends();
    }
  }

  /** Takes back bytes of a sliding window. Returns how that breaks the protocol, or null. */
  @Nullable String onRenewal(int bytes) {
    if (!window.renew(bytes)) {
      return "it renewed %s bytes of its window, of which %d were in use"
          .formatted(Integer.toUnsignedString(bytes), window.spent());
    }
    ledger.confirmAllBut(window.spent());
    stall.end();
    return null;
  }
}
