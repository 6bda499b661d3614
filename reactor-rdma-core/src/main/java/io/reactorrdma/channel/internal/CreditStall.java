package io.reactorrdma.channel.internal;

import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;

/** Counts and times a stream's waits for credit. Owned by the loop. */
final class CreditStall {
  private final Counters.Tally tally;
  private boolean stalled;
  private long startNs;

  CreditStall(Counters.Tally tally) {
    this.tally = tally;
  }

  void begin() {
    if (!stalled) {
      stalled = true;
      startNs = System.nanoTime();
      tally.add(Count.CREDIT_STALLS, 1);
    }
  }

  void end() {
    if (stalled) {
      stalled = false;
      tally.add(Count.CREDIT_STALL_NS, System.nanoTime() - startNs);
    }
  }
}
