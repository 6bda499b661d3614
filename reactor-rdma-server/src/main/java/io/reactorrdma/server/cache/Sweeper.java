package io.reactorrdma.server.cache;

import io.reactorrdma.internal.LibrarySchedulers;
import java.lang.ref.WeakReference;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Removes expired keys that nobody asks for. It runs on the library's timer threads, only while
 * some key has an expiry, and does not keep a discarded cache alive: there is nothing to close.
 */
final class Sweeper {
  private static final long PERIOD_MS = 100;

  private final WeakReference<Shard[]> shards;
  private final AtomicBoolean scheduled = new AtomicBoolean();

  Sweeper(Shard[] shards) {
    this.shards = new WeakReference<>(shards);
  }

  void ensureRunning() {
    if (!scheduled.get() && scheduled.compareAndSet(false, true)) {
      int shutdowns = LibrarySchedulers.shutdowns();
      LibrarySchedulers.PARALLEL.schedule(() -> sweep(shutdowns), PERIOD_MS, TimeUnit.MILLISECONDS);
    }
  }

  private void sweep(int shutdownsBefore) {
    Shard[] all = shards.get();
    boolean more = false;
    // Cleared first, so that an expiry set behind this sweep schedules the next.
    scheduled.set(false);
    for (int i = 0; all != null && i < all.length; i++) {
      synchronized (all[i]) {
        if (all[i].hasExpiries()) {
          all[i].sweep();
          more = true;
        }
      }
    }
    // After a shutdown the thread must end. The next expiry that is set starts the sweeps again.
    if (more && LibrarySchedulers.shutdowns() == shutdownsBefore) {
      ensureRunning();
    }
  }
}
