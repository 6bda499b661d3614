package io.reactorrdma.verbs.shm;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** This process's regions and windows for which a peer may ask for a {@link Relay}. Thread-safe. */
final class RelayedRegions {
  private final Map<Integer, RegionFile> byKey = new ConcurrentHashMap<>();

  void add(RegionFile region) {
    if (region.isElsewhere()) {
      byKey.put(region.key, region);
    }
  }

  /** Waits for a copy that is under way, so that the caller can then give the memory up. */
  void remove(RegionFile region) {
    synchronized (region) {
      byKey.remove(region.key);
    }
  }

  /** Returns what {@code use} makes of the region, or null if there is none with this key. */
  <T> @Nullable T use(int key, Function<RegionFile, @Nullable T> use) {
    RegionFile region = byKey.get(key);
    if (region == null) {
      return null;
    }
    synchronized (region) {
      return byKey.containsKey(key) ? use.apply(region) : null;
    }
  }
}
