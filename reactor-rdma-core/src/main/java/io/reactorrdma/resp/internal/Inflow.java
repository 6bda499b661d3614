package io.reactorrdma.resp.internal;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Operators;

/**
 * The receiving end of a stream's credit. It turns a subscriber's demand into credit for the peer,
 * and never gives more than was asked for, so no element needs a queue. Owned by the connection's
 * event loop, except for {@link #onRequest}.
 */
public final class Inflow {
  private final AtomicLong demand = new AtomicLong();

  /** Whether the loop has been told of demand, so that many requests tell it once. */
  private final AtomicBoolean announced = new AtomicBoolean();

  /** The elements that the peer may still send. */
  private long credit;

  /** Adds demand, and tells whether the caller must have the loop look at it. Any thread. */
  public boolean onRequest(long count) {
    demand.accumulateAndGet(count, Operators::addCap);
    return !announced.getAndSet(true);
  }

  /** Takes from the demand what may be granted to the peer now. */
  public long takeCredit() {
    announced.set(false);
    if (!isLow()) {
      return 0;
    }
    long taken = Math.min(demand.get(), CallFrames.STREAM_WINDOW - credit);
    demand.addAndGet(-taken);
    credit += taken;
    return taken;
  }

  /** Counts an element, and returns false if the peer had no credit for it. */
  public boolean onElement() {
    return --credit >= 0;
  }

  /** Tells whether {@link #takeCredit} would grant anything. */
  public boolean isDue() {
    return isLow() && demand.get() > 0;
  }

  public long credit() {
    return credit;
  }

  /** Takes back the credit of a stream that is to start again with another peer. */
  public void restoreCredit() {
    demand.accumulateAndGet(credit, Operators::addCap);
    credit = 0;
  }

  private boolean isLow() {
    return credit <= CallFrames.STREAM_WINDOW / 2;
  }
}
