package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.Window;
import java.util.Set;

/** A memory window: a file with no data of its own, which points into a region's. */
record ShmWindow(Census census, RegionFile file, Set<Access> access) implements Window {
  ShmWindow {
    census.opened(Census.Kind.WINDOW);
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
    file.revoke();
    file.close();
    census.closed(Census.Kind.WINDOW);
  }
}
