package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.ResourceTracker;
import java.nio.ByteBuffer;

/** A region that this process owns. */
record ShmRegion(ResourceTracker tracker, RegionFile file) implements Region {
  ShmRegion {
    tracker.opened(ResourceTracker.Kind.REGION);
  }

  @Override
  public ByteBuffer memory() {
    return file.data.duplicate();
  }

  @Override
  public long address() {
    return file.address();
  }

  @Override
  public int remoteKey() {
    return file.key;
  }

  @Override
  public void close() {
    file.revoke();
    file.close();
    tracker.closed(ResourceTracker.Kind.REGION);
  }
}
