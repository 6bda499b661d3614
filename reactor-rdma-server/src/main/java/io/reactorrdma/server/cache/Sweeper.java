package io.reactorrdma.server.cache;

import java.lang.ref.WeakReference;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.scheduler.Schedulers;

/**
 * Removes expired keys that nobody asks for. It runs on Reactor's parallel scheduler, only while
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
      Schedulers.parallel().schedule(this::sweep, PERIOD_MS, TimeUnit.MILLISECONDS);
    }
  }

  private void sweep() {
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
    if (more) {
      ensureRunning();
    }
  }
}
