package io.reactorrdma.verbs.shm.internal.memory;

import io.netty.util.concurrent.Future;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Has every connection look for regions that its peer has closed. A file's pages go back only when
 * all processes have unmapped it, and its owner does not know which have it mapped. One timer
 * serves all connections, and wakes no I/O loop in vain. Owned by the control thread.
 */
public final class RegionSweeper {
  private static final long INTERVAL_MS = 500;

  /**
   * Each look misses the processor's cache, so thousands at once would keep an idle process busy.
   */
  private static final int MOST_PER_SWEEP = 256;

  /** The one that has waited longest is first. */
  private final Set<RemoteRegions> connections = new LinkedHashSet<>();

  private @Nullable Future<?> timer;

  void add(RemoteRegions regions) {
    connections.add(regions);
    if (timer == null) {
      timer =
          regions.control.scheduleWithFixedDelay(
              this::sweep, INTERVAL_MS, INTERVAL_MS, TimeUnit.MILLISECONDS);
    }
  }

  void remove(RemoteRegions regions) {
    connections.remove(regions);
    if (connections.isEmpty() && timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private void sweep() {
    for (int left = Math.min(connections.size(), MOST_PER_SWEEP); left > 0; left--) {
      RemoteRegions next = connections.iterator().next();
      connections.remove(next);
      connections.add(next);
      next.sweep();
    }
  }
}
