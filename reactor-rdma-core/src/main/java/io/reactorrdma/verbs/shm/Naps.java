package io.reactorrdma.verbs.shm;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Saves waking one loop many times. A completion queue that is armed asks for its wake-up, on all
 * the queue pairs that it scans, with the number of that nap; and any one wake-up has it look at
 * all of them. An instance remembers the naps that its own loop has ended, and is owned by that
 * loop.
 */
final class Naps {
  /** No wake-up is wanted. */
  static final int AWAKE = 0;

  /** This queue pair is not scanned, so only a wake-up of its own will do. */
  static final int UNWATCHED = 1;

  private static final AtomicInteger numbers = new AtomicInteger();

  // Forgetting one costs only a wake-up too many.
  private final long[] processes = new long[16];
  private final int[] ended = new int[16];

  /** Any thread: returns the number of a new nap. */
  static int next() {
    return numbers.incrementAndGet() | Integer.MIN_VALUE;
  }

  /** Returns whether to send the wake-up that a peer has asked for, and notes it as sent. */
  boolean needsWakeUp(long process, int nap) {
    if (nap == AWAKE || nap == UNWATCHED) {
      return nap == UNWATCHED;
    }
    int at = (nap + Long.hashCode(process)) & (ended.length - 1);
    boolean sent = ended[at] == nap && processes[at] == process;
    ended[at] = nap;
    processes[at] = process;
    return !sent;
  }
}
