package io.reactorrdma.verbs.shm.internal.relay;

import static io.reactorrdma.verbs.shm.internal.socket.PeerSocket.FRAME_DATA;
import static io.reactorrdma.verbs.shm.internal.socket.PeerSocket.FRAME_FIELDS;

import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.shm.internal.memory.LocalBytes;
import io.reactorrdma.verbs.shm.internal.memory.RemoteAccess;
import io.reactorrdma.verbs.shm.internal.socket.PeerSocket;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Carries requests out on memory that only the peer's process can reach, such as a buffer of its
 * user's. The bytes cross the connection's socket, one part at a time, and the peer's {@link
 * RelayService} copies them. Owned by the I/O loop. Big-endian.
 *
 * <pre>
 * request:  opcode u8 | key u32 | offset u64 | length u32 | operand u64 | swap u64 | bytes
 * reply:    1 if it was done, else 0, u8 | bytes
 * </pre>
 *
 * For a send, the key is the slot of the receive and the offset counts from that receive's start.
 */
public final class Relay {
  /** A request's opcode is its place here. */
  static final List<Opcode> OPCODES =
      List.of(
          Opcode.SEND,
          Opcode.WRITE,
          Opcode.READ,
          Opcode.ATOMIC_WRITE,
          Opcode.COMPARE_AND_SWAP,
          Opcode.FETCH_AND_ADD);

  private final PeerSocket socket;
  private int done;
  private int asked;
  private @Nullable ByteBuffer reply;

  public Relay(PeerSocket socket) {
    this.socket = socket;
  }

  /** Returns whether some parts of a request have been asked for, and its end has not come. */
  public boolean isUnderWay() {
    return asked != 0;
  }

  /**
   * Keeps a reply for the next {@link #advance}, which comes only if the request is still alive.
   */
  public void replied(ByteBuffer body) {
    reply = asked == 0 ? null : body;
  }

  /** Returns how the request ended, or null if it must be tried again after the next reply. */
  public @Nullable CompletionStatus advance(Work work, int key, long offset) {
    ByteBuffer answer = reply;
    if (answer != null) {
      int count = asked;
      reply = null;
      asked = 0;
      if (answer.capacity() != 1 + (work.opcode.fetches() ? count : 0) || answer.get(0) != 1) {
        done = 0;
        return work.opcode.isSend()
            ? CompletionStatus.REMOTE_OPERATION_ERROR
            : CompletionStatus.REMOTE_ACCESS_ERROR;
      }
      if (work.opcode == Opcode.READ) {
        LocalBytes.scatter(work, done, count, Segments.of(answer), 1);
      } else if (work.opcode.fetches()) {
        RemoteAccess.fetched(work, answer.getLong(1));
      }
      done += count;
      if (done == work.length) {
        done = 0;
        return CompletionStatus.SUCCESS;
      }
    }
    if (asked == 0) {
      ask(work, key, offset);
    }
    return null;
  }

  private void ask(Work work, int key, long offset) {
    Opcode opcode =
        work.opcode.isSend()
            ? Opcode.SEND
            : work.opcode.hasImmediate() ? Opcode.WRITE : work.opcode;
    boolean carries = opcode == Opcode.SEND || opcode == Opcode.WRITE;
    int count = Math.min(FRAME_DATA, work.length - done);
    ByteBuffer body = ByteBuffer.allocate(FRAME_FIELDS + (carries ? count : 0));
    body.put((byte) OPCODES.indexOf(opcode)).putInt(key).putLong(offset + done).putInt(count);
    body.putLong(RemoteAccess.operandOf(work)).putLong(work.swap);
    if (carries) {
      LocalBytes.gather(work, done, count, Segments.of(body), FRAME_FIELDS, null);
    }
    asked = count;
    socket.sendFrame(PeerSocket.REQUEST, body.clear());
  }
}
