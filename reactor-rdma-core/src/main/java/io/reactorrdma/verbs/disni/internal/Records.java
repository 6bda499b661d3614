package io.reactorrdma.verbs.disni.internal;

import static java.util.Objects.requireNonNull;

import com.ibm.disni.verbs.IbvSendWR;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.CompletionSink;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;

/**
 * Work requests or completions, as words that Java and the native library both read and write in
 * place. To pass an array instead would cost each native call a second call back into the JVM.
 * Owned by one I/O loop. The garbage collector frees the memory.
 *
 * <p>Below, {@code a:b} is a high and a low half. The immediate is in host order; it goes on the
 * wire big-endian.
 *
 * <pre>
 * receive     id | address | length:localKey
 * send        id | address | length:localKey | opcode:flags | remoteAddress | remoteKey:immediate
 *                | operand, or a bind's window | swap, or a bind's region
 * piece       address | length:localKey
 * completion  id | queuePair:(status * 256 + arrival) | length:immediate
 * </pre>
 */
final class Records {
  private static final int RECEIVE_WORDS = 3;
  private static final int SEND_WORDS = 8;
  private static final int PIECE_WORDS = 2;
  private static final int COMPLETION_WORDS = 3;

  /** As a request's length: its address is the index of its pieces, and its key their count. */
  private static final int LISTED = -1;

  private static final Opcode[] OPCODES = Opcode.values();

  private final ByteBuffer memory;
  private final long address;

  private Records(int words) {
    this.memory = ByteBuffer.allocateDirect(words * Long.BYTES).order(ByteOrder.nativeOrder());
    this.address = Native.addressOf(memory);
  }

  static Records forPosting() {
    return new Records(WorkBatch.CAPACITY * (SEND_WORDS + Piece.MOST * PIECE_WORDS));
  }

  static Records forPolling() {
    return new Records(CompletionQueue.POLL_BATCH * COMPLETION_WORDS);
  }

  /** Posts a batch that is not empty. */
  @SuppressWarnings("EnumOrdinal") // The native library has the same enum.
  void postSends(long queuePair, WorkBatch batch, int maxInline) throws RdmaException {
    int count = batch.take();
    for (int i = 0; i < count; i++) {
      Work work = batch.get(i);
      int at = i * SEND_WORDS;
      int flags = work.signalled ? IbvSendWR.IBV_SEND_SIGNALED : 0;
      if (work.fenced) {
        // Never inline: the processor would copy the bytes now, before the fence.
        flags |= IbvSendWR.IBV_SEND_FENCE;
      } else if (!work.opcode.fetches()
          && work.window == null
          && work.length > 0
          && work.length <= maxInline
          && work.region instanceof DisniRegion region
          && region.allowsInline()) {
        flags |= IbvSendWR.IBV_SEND_INLINE;
      }
      putLocal(at, work, i);
      put(at + 3, pack(work.opcode.ordinal(), flags));
      put(at + 4, work.remoteAddress);
      if (work.window instanceof DisniDomain.MemoryWindow window) {
        put(at + 5, pack(window.remoteKey(), window.accessFlags()));
        put(at + 6, window.handle());
        put(at + 7, ((DisniRegion) requireNonNull(work.region)).handle());
      } else {
        put(at + 5, pack(work.remoteKey, work.immediate));
        put(at + 6, work.operand);
        put(at + 7, work.swap);
      }
    }
    int result = Native.postSends(queuePair, address, count);
    // An iWARP connection is closing then, and its event will say how.
    if (result != -Errors.ENOTCONN) {
      Errors.check(result, "post to the send queue");
    }
  }

  /** Posts to a queue pair, or to a shared receive queue. */
  void postReceives(long queue, boolean shared, WorkBatch batch) throws RdmaException {
    int count = batch.take();
    for (int i = 0; i < count; i++) {
      putLocal(i * RECEIVE_WORDS, batch.get(i), i);
    }
    if (count > 0) {
      Errors.check(Native.postReceives(queue, shared, address, count), "post to the receive queue");
    }
  }

  private void putLocal(int at, Work work, int place) {
    put(at, work.id);
    List<Piece> pieces = work.pieces;
    if (pieces != null) {
      int list = WorkBatch.CAPACITY * SEND_WORDS + place * Piece.MOST * PIECE_WORDS;
      put(at + 1, list);
      put(at + 2, pack(LISTED, pieces.size()));
      for (int i = 0; i < pieces.size(); i++) {
        Piece piece = pieces.get(i);
        DisniRegion region = (DisniRegion) requireNonNull(piece.region());
        putBuffer(list + i * PIECE_WORDS, region, piece.offset(), piece.length());
      }
    } else if (work.region instanceof DisniRegion region) {
      putBuffer(at + 1, region, work.offset, work.length);
    } else {
      put(at + 1, 0);
      put(at + 2, 0);
    }
  }

  private void putBuffer(int at, DisniRegion region, long offset, int length) {
    // An inline send is copied by the processor, where no key protects us.
    Objects.checkFromIndexSize(offset, length, region.bytes().size());
    put(at, region.address() + offset);
    put(at + 1, pack(length, region.localKey()));
  }

  private static long pack(int high, int low) {
    return ((long) high << 32) | Integer.toUnsignedLong(low);
  }

  /** Takes completions from a queue, for {@link #report}, and returns how many. */
  int poll(long queue) throws RdmaException {
    return (int) Errors.check(Native.poll(queue, address), "poll the completion queue");
  }

  void report(int count, CompletionSink sink) {
    for (int at = 0; at < count * COMPLETION_WORDS; at += COMPLETION_WORDS) {
      long outcome = get(at + 1);
      long payload = get(at + 2);
      sink.onCompletion(
          get(at),
          status((int) outcome >>> 8),
          OPCODES[(int) outcome & 0xff],
          (int) (payload >>> 32),
          (int) payload,
          (int) (outcome >>> 32));
    }
  }

  /** Translates {@code enum ibv_wc_status}. */
  private static CompletionStatus status(int code) {
    return switch (code) {
      case 0 -> CompletionStatus.SUCCESS;
      case 1 -> CompletionStatus.LOCAL_LENGTH_ERROR;
      case 2 -> CompletionStatus.LOCAL_OPERATION_ERROR;
      case 4, 8 -> CompletionStatus.LOCAL_PROTECTION_ERROR;
      case 5 -> CompletionStatus.FLUSHED;
      case 9 -> CompletionStatus.REMOTE_INVALID_REQUEST;
      case 10 -> CompletionStatus.REMOTE_ACCESS_ERROR;
      case 11 -> CompletionStatus.REMOTE_OPERATION_ERROR;
      case 12 -> CompletionStatus.RETRY_EXCEEDED;
      case 13 -> CompletionStatus.RNR_RETRY_EXCEEDED;
      default -> CompletionStatus.DEVICE_ERROR;
    };
  }

  private long get(int word) {
    return memory.getLong(word * Long.BYTES);
  }

  private void put(int word, long value) {
    memory.putLong(word * Long.BYTES, value);
  }
}
