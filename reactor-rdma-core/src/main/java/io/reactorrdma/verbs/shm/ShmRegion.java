package io.reactorrdma.verbs.shm;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;

/** A region that this process owns. */
record ShmRegion(ShmProvider provider, RegionFile file) implements Region {
  ShmRegion {
    provider.relayed.add(file);
    provider.tracker().opened(ResourceTracker.Kind.REGION);
  }

  @Override
  public Segments bytes() {
    return file.bytes();
  }

  @Override
  public boolean claimFrom(int offset) {
    return bytes().claimPagesFrom(offset);
  }

  @Override
  public void keepAddresses() {
    file.keepAddresses();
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
  public Runnable deregister() {
    provider.relayed.remove(file);
    file.revoke();
    Runnable unmap = file.delete();
    provider.tracker().closed(ResourceTracker.Kind.REGION);
    return unmap;
  }
}
