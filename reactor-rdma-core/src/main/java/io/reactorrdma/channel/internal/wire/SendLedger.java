package io.reactorrdma.channel.internal.wire;

import io.reactorrdma.connection.internal.RcConnection;

/**
 * Counts what is in flight: slots of the send queue, and bytes of the staging ring. Only a send
 * completion frees a slot. Bytes are also freed when the peer gives their credit back, since it
 * then has them; Valkey does the same.
 *
 * <p>A request is signalled once half of the slots for data would otherwise be unaccounted for; or
 * half of the staging ring, if that can run out before the credit does. So whenever a write lacks a
 * slot or staging memory, but not credit, a completion is on its way.
 */
final class SendLedger {
  /** Slots that data leaves free, so that a grant and a keepalive never wait behind it. */
  private static final int RESERVE = 2;

  private final int depth;
  private final int stagingSize;

  /** For each request in flight, the value of {@link #staged} after it. Indexed by tag. */
  private final long[] ends;

  private int nextTag;
  private int inFlight;
  private int writeOffset;
  private long staged;
  private long freed;
  private boolean stagingOutlastsCredit;
  private int unsignalled;
  private int unsignalledBytes;

  SendLedger(int depth, int stagingSize) {
    this.depth = depth;
    this.stagingSize = stagingSize;
    this.ends = new long[Integer.highestOneBit(depth - 1) * 2];
  }

  boolean hasControlSlot() {
    return inFlight < depth;
  }

  /** Returns how many bytes the next write may stage in one piece. */
  int room() {
    return inFlight < depth - RESERVE
        ? Math.min(stagingSize - (int) (staged - freed), stagingSize - writeOffset)
        : 0;
  }

  boolean isEmpty() {
    return inFlight == 0;
  }

  /** Starts the staging ring again, when it is empty, so that the next write need not be split. */
  void rewind() {
    writeOffset = 0;
  }

  int writeOffset() {
    return writeOffset;
  }

  int nextTag() {
    return nextTag;
  }

  /** Records a request that holds {@code bytes} of staging, and returns whether to signal it. */
  boolean add(int bytes, boolean mustSignal) {
    staged += bytes;
    ends[nextTag & (ends.length - 1)] = staged;
    nextTag = (nextTag + 1) & RcConnection.TAG_MASK;
    inFlight++;

    writeOffset = writeOffset + bytes == stagingSize ? 0 : writeOffset + bytes;
    unsignalled++;
    unsignalledBytes += stagingOutlastsCredit ? 0 : bytes;
    boolean signal =
        mustSignal || 2 * unsignalled >= depth - RESERVE || 2 * unsignalledBytes >= stagingSize;
    if (signal) {
      unsignalled = 0;
      unsignalledBytes = 0;
    }
    return signal;
  }

  /** Frees the request with this tag and all before it. */
  void complete(int tag) {
    if (isInFlight(tag)) {
      freed = Math.max(freed, ends[tag & (ends.length - 1)]);
      inFlight = (nextTag - 1 - tag) & RcConnection.TAG_MASK;
    }
  }

  /** Frees all bytes but the last {@code unconfirmed}: the peer has said that it has them. */
  void confirmAllBut(long unconfirmed) {
    freed = Math.max(freed, staged - unconfirmed);
  }

  /** Notes the length of the peer's receive ring. */
  void peerRingIs(long length) {
    stagingOutlastsCredit = length <= stagingSize;
  }

  boolean isInFlight(int tag) {
    return ((nextTag - 1 - tag) & RcConnection.TAG_MASK) < inFlight;
  }

  /** Returns whether a completion is due. */
  boolean awaitsCompletion() {
    return inFlight > unsignalled;
  }

  /** Returns whether there are requests that no completion will confirm, unless one is added. */
  boolean hasUnsignalled() {
    return unsignalled > 0;
  }

  /** Returns whether any written byte is still unconfirmed. */
  boolean holdsData() {
    return staged > freed;
  }
}
