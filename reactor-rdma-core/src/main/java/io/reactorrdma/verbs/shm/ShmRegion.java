package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.Region;
import java.nio.ByteBuffer;

/** A region that this process owns. */
record ShmRegion(Census census, RegionFile file) implements Region {
  ShmRegion {
    census.opened(Census.Kind.REGION);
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
    census.closed(Census.Kind.REGION);
  }
}
