package io.reactorrdma.client.resp.internal;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps a client's retries from multiplying the load on servers that are failing. Every ten calls
 * earn one retry, and up to a thousand are saved, which is also what a client starts with.
 * Thread-safe.
 */
public final class RetryBudget {
  private static final int CALLS_PER_RETRY = 10;
  private static final int FULL = 1000 * CALLS_PER_RETRY;

  private final AtomicInteger saved = new AtomicInteger(FULL);

  public void onCall() {
    // While all is well this only reads. Racing threads may go a few past the limit.
    if (saved.get() < FULL) {
      saved.incrementAndGet();
    }
  }

  public boolean trySpend() {
    return saved.getAndUpdate(now -> now < CALLS_PER_RETRY ? now : now - CALLS_PER_RETRY)
        >= CALLS_PER_RETRY;
  }
}
