package io.reactorrdma.verbs.shm;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.internal.Window;
import java.util.Set;

/** A memory window: a file with no data of its own, which points into a region's. */
record ShmWindow(ShmProvider provider, RegionFile file, Set<Access> access) implements Window {
  ShmWindow {
    provider.relayed.add(file);
    provider.tracker().opened(ResourceTracker.Kind.WINDOW);
  }

  @Override
  public int remoteKey() {
    return file.key;
  }

  void bind() {
    file.grant(access);
  }

  @Override
  public void close() {
    provider.relayed.remove(file);
    file.revoke();
    file.close();
    provider.tracker().closed(ResourceTracker.Kind.WINDOW);
  }
}
