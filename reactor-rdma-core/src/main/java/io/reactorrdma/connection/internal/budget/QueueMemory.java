package io.reactorrdma.connection.internal.budget;

import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.verbs.internal.Capabilities;

/**
 * What a card's queues pin. No verb tells that, so this follows the arithmetic of NVIDIA's driver,
 * mlx5, and serves as an estimate for other cards. A software device pins no queues.
 */
public final class QueueMemory {
  /** The most inline bytes that leave an entry of the send queue at its least size, 256 bytes. */
  private static final int SMALL_INLINE = 60;

  /** Every entry of a send queue has room for the longest header, that of binding a window. */
  private static final int SEND_HEADER = 192;

  private static final int INLINE_HEADER = 4;
  private static final int SEND_BLOCK = 64;
  private static final int PIECE = 16;
  private static final int SHARED_RECEIVE = 32;
  private static final int COMPLETION = 64;

  private QueueMemory() {}

  /** Returns the inline size to ask for. */
  public static int inlineBytes(boolean scarce) {
    return scarce ? SMALL_INLINE : Capabilities.WANTED_INLINE;
  }

  public static long ofQueuePair(
      Capabilities device, int sends, int receives, int inlineBytes, int pieces) {
    int inline = Math.min(inlineBytes, device.maxInline());
    long entry =
        roundUp(SEND_HEADER + Math.max(INLINE_HEADER + inline, (long) pieces * PIECE), SEND_BLOCK);
    long receiveBytes = receives == 0 ? 0 : powerOfTwo(receives) * powerOfTwo(pieces) * PIECE;
    return pinned(device, powerOfTwo(sends * entry) + receiveBytes);
  }

  public static long ofCompletionQueue(Capabilities device, int entries) {
    return pinned(device, powerOfTwo(entries + 1L) * COMPLETION);
  }

  public static long ofSharedQueue(Capabilities device, int receives) {
    return pinned(device, powerOfTwo(receives + 1L) * SHARED_RECEIVE);
  }

  /** Returns how many entries a completion queue can have for the memory that these would take. */
  public static long completionsForTheSameMemory(long entries) {
    return powerOfTwo(entries + 1) - 1;
  }

  private static long pinned(Capabilities device, long bytes) {
    return device.pinsQueues() ? roundUp(bytes, Pages.HOST.size()) : 0;
  }

  private static long powerOfTwo(long least) {
    return Long.highestOneBit(2 * least - 1);
  }

  private static long roundUp(long bytes, int unit) {
    return (bytes + unit - 1) / unit * unit;
  }
}
