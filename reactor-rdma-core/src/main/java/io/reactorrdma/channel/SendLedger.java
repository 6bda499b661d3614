package io.reactorrdma.channel;

import io.reactorrdma.endpoint.internal.Link;

/**
 * Counts what is in flight: slots of the send queue, and bytes of the staging ring. Only a send
 * completion frees either; credit from the peer does not.
 *
 * <p>A request is signalled once half of the slots for data, or half of the ring, would otherwise
 * be unaccounted for. So whenever either has run out, a completion is on its way.
 */
final class SendLedger {
  /** Slots that data leaves free, so that a grant and a probe never wait behind it. */
  private static final int RESERVE = 2;

  private final int depth;
  private final int stagingSize;

  /** For each request in flight, the bytes that it holds. Indexed by tag. */
  private final int[] sizes;

  private int nextTag;
  private int inFlight;
  private int writeOffset;
  private int stagedBytes;
  private int unsignalled;
  private int unsignalledBytes;

  SendLedger(int depth, int stagingSize) {
    this.depth = depth;
    this.stagingSize = stagingSize;
    this.sizes = new int[Integer.highestOneBit(depth - 1) * 2];
  }

  boolean hasControlSlot() {
    return inFlight < depth;
  }

  /** Returns how many bytes the next write may stage in one piece. */
  int room() {
    return inFlight < depth - RESERVE
        ? Math.min(stagingSize - stagedBytes, stagingSize - writeOffset)
        : 0;
  }

  boolean isEmpty() {
    return inFlight == 0;
  }

  /** Starts the ring again, when it is empty, so that the next write need not be split. */
  void rewind() {
    writeOffset = 0;
  }

  int writeOffset() {
    return writeOffset;
  }

  int nextTag() {
    return nextTag;
  }

  /** Records a request that holds {@code bytes} of the ring, and returns whether to signal it. */
  boolean add(int bytes, boolean mustSignal) {
    sizes[nextTag & (sizes.length - 1)] = bytes;
    nextTag = (nextTag + 1) & Link.TAG_MASK;
    inFlight++;
    stagedBytes += bytes;
    writeOffset = writeOffset + bytes == stagingSize ? 0 : writeOffset + bytes;
    unsignalled++;
    unsignalledBytes += bytes;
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
    while (isInFlight(tag)) {
      stagedBytes -= sizes[(nextTag - inFlight) & (sizes.length - 1)];
      inFlight--;
    }
  }

  boolean isInFlight(int tag) {
    return ((nextTag - 1 - tag) & Link.TAG_MASK) < inFlight;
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
    return stagedBytes > 0;
  }
}
