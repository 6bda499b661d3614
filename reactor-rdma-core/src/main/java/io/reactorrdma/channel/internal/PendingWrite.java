package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.Work;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of the write that is being gathered. They go straight into the peer's window for as
 * long as the provider can put them there, and are staged from then on. Owned by the loop.
 */
final class PendingWrite {
  private final RcConnection connection;
  private final StreamMemory memory;
  private final SendWindow target;
  private final SendLedger ledger;
  private int length;

  /** How many of the bytes, from the first, are in the peer's window already. */
  private int placed;

  /** The staged bytes of a stream whose staging ring has no pages. Nobody needs to release it. */
  private @Nullable ByteBuf onHeap;

  PendingWrite(RcConnection connection, StreamMemory memory, SendWindow target, SendLedger ledger) {
    this.connection = connection;
    this.memory = memory;
    this.target = target;
    this.ledger = ledger;
  }

  int length() {
    return length;
  }

  void add(ByteBuf source, int index, int bytes) {
    if (length == placed
        && connection.poster().place(source, index, bytes, target.next() + length, target.key())) {
      placed += bytes;
    } else {
      stage(source, index, bytes);
    }
    length += bytes;
  }

  private void stage(ByteBuf source, int index, int bytes) {
    connection.tally().add(Count.BYTES_COPIED_OUT, bytes);
    if (!memory.layout.stagesOnHeap) {
      source.getBytes(index, memory.own, ringOffset() + length, bytes);
      return;
    }
    if (onHeap == null) {
      onHeap = new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, bytes, Integer.MAX_VALUE);
    }
    onHeap.writeBytes(source, index, bytes);
  }

  /** Returns where the write starts in the stream's own region, until the ledger has taken it. */
  int ringOffset() {
    return memory.sendArea.offset() + SendArea.RING + ledger.writeOffset();
  }

  /** Spends the write's credit, makes the request carry its staged bytes, and starts anew. */
  void moveTo(Work request, int ringOffset) {
    request.remote(target.take(length) + placed, target.key());
    if (onHeap != null) {
      request.local(List.of(new Piece(null, 0, length - placed, onHeap, 0)));
      onHeap = null;
    } else if (length > placed) {
      request.local(memory.ownRegion, ringOffset + placed, length - placed);
    }
    length = 0;
    placed = 0;
  }
}
