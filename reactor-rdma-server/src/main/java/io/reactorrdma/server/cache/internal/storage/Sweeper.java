package io.reactorrdma.server.cache.internal.storage;

import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.LibraryThreads;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Removes expired keys that nobody asks for. It runs on the library's timer threads, and only while
 * some key has an expiry, so it ends once its cache is dropped or disposed of. Thread-safe.
 */
final class Sweeper {
  private static final long PERIOD_MS = 100;

  // The steps of one sweep, over all shards. It takes more than the least while it finds many.
  private static final int LEAST_STEPS = 64;
  private static final int MOST_STEPS = 32 * LEAST_STEPS;

  private final Shard[] shards;
  private final AtomicBoolean scheduled = new AtomicBoolean();

  Sweeper(Shard[] shards) {
    this.shards = shards;
  }

  void ensureRunning() {
    if (!scheduled.get()) {
      schedule(LibraryThreads.shutdowns());
    }
  }

  private void schedule(int shutdowns) {
    if (scheduled.compareAndSet(false, true)) {
      LibrarySchedulers.PARALLEL.schedule(() -> sweep(shutdowns), PERIOD_MS, TimeUnit.MILLISECONDS);
    }
  }

  private void sweep(int shutdownsBefore) {
    boolean more = false;
    // Cleared first, so that an expiry set behind this sweep schedules the next.
    scheduled.set(false);
    for (Shard shard : shards) {
      more |= sweep(shard);
    }
    // After a shutdown the thread must end. The next expiry that is set starts the sweeps again.
    if (more && LibraryThreads.shutdowns() == shutdownsBefore) {
      schedule(shutdownsBefore);
    }
  }

  /** Returns whether keys with an expiry may be left. Commands can run between the steps. */
  private boolean sweep(Shard shard) {
    boolean many = true;
    for (int step = 0; step < (many ? MOST_STEPS : LEAST_STEPS); step += shards.length) {
      synchronized (shard) {
        if (!shard.hasExpiries()) {
          return false;
        }
        try {
          many = shard.sweep();
        } catch (Error e) {
          shard.abandon();
          throw e;
        } finally {
          shard.settle();
        }
      }
    }
    return true;
  }
}
