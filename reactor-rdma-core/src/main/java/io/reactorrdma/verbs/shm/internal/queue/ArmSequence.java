package io.reactorrdma.verbs.shm.internal.queue;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Saves waking one loop many times. Each time that a completion queue is armed it takes a new
 * sequence number, and writes that number to every queue pair that it scans. One wake-up makes the
 * queue look at all of those queue pairs, so a sender wakes it only once for each number.
 *
 * <p>An instance remembers the numbers that its own loop has answered, and is owned by that loop.
 */
final class ArmSequence {
  /** No wake-up is wanted. */
  static final int AWAKE = 0;

  /** This queue pair is not scanned, so only a wake-up of its own will do. */
  static final int UNWATCHED = 1;

  private static final AtomicInteger numbers = new AtomicInteger();

  // Forgetting one costs only a wake-up too many.
  private final long[] processes = new long[16];
  private final int[] answered = new int[16];

  /** Any thread: returns the sequence number for a new arming. */
  static int next() {
    return numbers.incrementAndGet() | Integer.MIN_VALUE;
  }

  /** Returns whether to send the wake-up that a peer has asked for, and notes it as sent. */
  boolean needsWakeUp(long process, int arming) {
    if (arming == AWAKE || arming == UNWATCHED) {
      return arming == UNWATCHED;
    }
    int at = (arming + Long.hashCode(process)) & (answered.length - 1);
    boolean sent = answered[at] == arming && processes[at] == process;
    answered[at] = arming;
    processes[at] = process;
    return !sent;
  }
}
