package io.reactorrdma.connection.internal.budget;

import io.reactorrdma.verbs.internal.Region;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps a region registered and mapped for as long as anyone uses it. Thread-safe. */
public final class Lease {
  private static final int CLOSED = 1;
  private static final int ONE_USER = 2;

  private final Region region;
  private final Runnable onUnused;
  private final AtomicInteger state = new AtomicInteger();

  public Lease(Region region, Runnable onUnused) {
    this.region = region;
    this.onUnused = onUnused;
  }

  public Region region() {
    return region;
  }

  /** Starts a use, and returns false if the lease is closed. */
  public boolean acquire() {
    return (state.getAndUpdate(now -> (now & CLOSED) == 0 ? now + ONE_USER : now) & CLOSED) == 0;
  }

  /** Starts one more use beside one that the caller has, even if the lease is closed. */
  public void retain() {
    state.addAndGet(ONE_USER);
  }

  public void release() {
    if (state.addAndGet(-ONE_USER) == CLOSED) {
      onUnused.run();
    }
  }

  /** Allows no new use. The region is freed when the last one ends. */
  public void close() {
    if (state.getAndUpdate(now -> now | CLOSED) == 0) {
      onUnused.run();
    }
  }
}
