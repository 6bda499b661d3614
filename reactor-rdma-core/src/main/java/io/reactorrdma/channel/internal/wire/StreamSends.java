package io.reactorrdma.channel.internal.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.Work;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stream's sending side, whatever its {@link Dialect}: the peer's receive ring, the write that is
 * being gathered, and the requests in flight. Owned by the connection's loop.
 */
final class StreamSends {
  /** Keeps a write under every device's largest message, and lets the peer start on a long one. */
  private static final int MAX_WRITE = 64 * 1024;

  final PeerRing outbound = new PeerRing();
  final SendLedger ledger;
  final SendArea area;

  private final RcConnection connection;
  private final StreamMemory memory;
  private int gathered;

  /** How many of the gathered bytes, from the first, are in the peer's receive ring already. */
  private int placed;

  /** The staged bytes of a stream whose staging ring has no pages. Nobody needs to release it. */
  private @Nullable ByteBuf onHeap;

  private boolean added;
  private boolean stalled;
  private long stallStartNs;

  StreamSends(RcConnection connection, StreamMemory memory, int depth) {
    this.connection = connection;
    this.memory = memory;
    this.area = memory.sendArea;
    this.ledger = new SendLedger(depth, area.stagingSize);
  }

  int gathered() {
    return gathered;
  }

  /** Returns how many more bytes can join the write that is being gathered. */
  int writable() {
    int room = (int) Math.min(outbound.credit(), Math.min(ledger.room(), MAX_WRITE)) - gathered;
    if (outbound.credit() == 0 && outbound.isKnown()) {
      noteStall(true);
    }
    return room > 0 && connection.isEstablished() && area.acquire() ? room : 0;
  }

  /**
   * Adds bytes to the write. They go straight into the peer's receive ring for as long as the
   * provider can put them there, and are staged from then on.
   */
  void gather(ByteBuf source, int index, int bytes) {
    if (gathered == placed
        && connection
            .poster()
            .place(source, index, bytes, outbound.next() + gathered, outbound.key())) {
      placed += bytes;
    } else {
      stage(source, index, bytes);
    }
    gathered += bytes;
  }

  private void stage(ByteBuf source, int index, int bytes) {
    connection.tally().add(Count.BYTES_COPIED_OUT, bytes);
    if (!memory.layout.stagesOnHeap) {
      source.getBytes(index, memory.own, stagingOffset() + gathered, bytes);
      return;
    }
    if (onHeap == null) {
      onHeap = new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, bytes, Integer.MAX_VALUE);
    }
    onHeap.writeBytes(source, index, bytes);
  }

  /** Returns where the write starts in the stream's own region, until the ledger has taken it. */
  private int stagingOffset() {
    return area.offset() + SendArea.STAGING + ledger.writeOffset();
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

  /** Adds the write that has been gathered, which spends its credit, and starts another. */
  Work addWrite(Opcode opcode) {
    int at = stagingOffset();
    Work write = add(opcode, gathered, false);
    write.remote(outbound.take(gathered) + placed, outbound.key());
    if (onHeap != null) {
      write.local(List.of(new Piece(null, 0, gathered - placed, onHeap, 0)));
      onHeap = null;
    } else if (gathered > placed) {
      write.local(memory.ownRegion, at + placed, gathered - placed);
    }
    gathered = 0;
    placed = 0;
    return write;
  }

  /** Adds a signalled request on the start of the peer's receive ring. */
  Work addSignalled(Opcode opcode) {
    return add(opcode, 0, true).remote(outbound.base(), outbound.key());
  }

  void post() {
    if (added) {
      added = false;
      connection.poster().postSends();
    }
  }

  /** Takes back bytes of a sliding window. Returns how that breaks the protocol, or null. */
  @Nullable String onRenewal(int bytes) {
    if (!outbound.renew(bytes)) {
      return "it renewed %s bytes of its window, of which %d were in use"
          .formatted(Integer.toUnsignedString(bytes), outbound.spent());
    }
    ledger.confirmAllBut(outbound.spent());
    noteStall(false);
    return null;
  }

  /** Counts and times the waits for credit. */
  void noteStall(boolean waits) {
    if (waits && !stalled) {
      stallStartNs = System.nanoTime();
      connection.tally().add(Count.CREDIT_STALLS, 1);
    } else if (stalled && !waits) {
      connection.tally().add(Count.CREDIT_STALL_NS, System.nanoTime() - stallStartNs);
    }
    stalled = waits;
  }
}
