package io.reactorrdma.channel.internal.move;

import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Puts the bytes of a socket and of its legs into one order, and drops those that come twice. It
 * does no I/O, and releases the buffers that it does not give back.
 *
 * <p>The socket decides the order. Its ONTO says where a leg's bytes belong, and its BACK says from
 * which offset the socket carries them again. That offset is the last that the sender knows to have
 * arrived, so the first bytes after it may be here already.
 */
final class Inbox {
  private final ArrayDeque<ByteBuf> ready = new ArrayDeque<>(4);

  /** What a leg held when it ended, if that was before its ONTO had been read. */
  private final ArrayDeque<ByteBuf> unplaced = new ArrayDeque<>(0);

  /** The offset after the last byte that is ready or has been delivered. */
  private long received;

  /** How many of the socket's next bytes have come on a leg already. */
  private long repeated;

  private long endAt = -1;
  private boolean onLeg;
  private boolean discarding;

  boolean isEmpty() {
    return ready.isEmpty();
  }

  @Nullable ByteBuf poll() {
    return ready.poll();
  }

  /** Returns whether the peer sends on a leg, as far as the socket has been read. */
  boolean isOnLeg() {
    return onLeg;
  }

  /** Returns whether all has been delivered, up to an end that the peer has announced. */
  boolean isAtEnd() {
    return endAt >= 0 && received >= endAt && ready.isEmpty();
  }

  /** Returns whether bytes may be missing, if nothing more comes. */
  boolean isCutShort() {
    return !discarding && (endAt < 0 ? onLeg || repeated > 0 : received < endAt);
  }

  boolean isDiscarding() {
    return discarding;
  }

  /** Takes bytes that a server sent before it had read the greeting. They have no offset. */
  void addEarly(ByteBuf bytes) {
    keep(ready, bytes);
  }

  void addFromSocket(ByteBuf bytes) throws ProtocolException {
    int old = (int) Math.min(repeated, bytes.readableBytes());
    int fresh = bytes.readableBytes() - old;
    if (!discarding && (onLeg || (endAt >= 0 && received + fresh > endAt))) {
      bytes.release();
      throw new ProtocolException(onLeg ? "data on TCP while it uses RDMA" : "data after its end");
    }
    repeated -= old;
    received += fresh;
    keep(ready, bytes.skipBytes(old));
  }

  /** Counts bytes that a leg delivers by itself. */
  void countFromLeg(int bytes) {
    received += bytes;
  }

  /** Takes bytes that a leg has not delivered, and never will. */
  void addFromLeg(ByteBuf bytes) {
    received += onLeg ? bytes.readableBytes() : 0;
    keep(onLeg ? ready : unplaced, bytes);
  }

  private void keep(ArrayDeque<ByteBuf> queue, ByteBuf bytes) {
    if (discarding || !bytes.isReadable()) {
      bytes.release();
    } else {
      queue.add(bytes);
    }
  }

  void onOnto(long offset) throws ProtocolException {
    require(!onLeg && repeated == 0 && offset == received, "a move to RDMA at the wrong offset");
    onLeg = true;
    for (ByteBuf bytes; (bytes = unplaced.poll()) != null; ) {
      addFromLeg(bytes);
    }
  }

  /** All that the leg has received must have been added before. */
  void onBack(long offset) throws ProtocolException {
    require(
        onLeg ? offset <= received : offset == received - repeated,
        "a move to TCP that leaves a gap");
    onLeg = false;
    repeated = discarding ? 0 : received - offset;
  }

  void onEnd(long offset) throws ProtocolException {
    require(endAt < 0 && (onLeg ? offset >= received : offset == received), "a misplaced end");
    endAt = offset;
  }

  /** Ends the stream after what has come, as the end of a socket without frames does. */
  void endHere() {
    endAt = received;
  }

  /** Checks that the peer has finished with the last leg, as it must before another begins. */
  void checkBetweenLegs() throws ProtocolException {
    require(!onLeg && unplaced.isEmpty(), "a new move before the last one has ended");
  }

  private void require(boolean holds, String otherwise) throws ProtocolException {
    if (!holds && !discarding) {
      throw new ProtocolException(otherwise);
    }
  }

  /** Drops what is here, and all that comes. */
  void discard() {
    discarding = true;
    ready.forEach(ByteBuf::release);
    ready.clear();
    unplaced.forEach(ByteBuf::release);
    unplaced.clear();
  }
}
