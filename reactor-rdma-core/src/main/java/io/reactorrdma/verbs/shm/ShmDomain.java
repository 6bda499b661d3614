package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/** A protection domain: a number that regions and queues carry. Owned by the control thread. */
record ShmDomain(ShmProvider provider, int number) implements ProtectionDomain {
  ShmDomain {
    provider.census().opened(Census.Kind.DOMAIN);
  }

  @Override
  public Region allocate(int length, Set<Access> access) throws IOException {
    int key = provider.nextNumber();
    ShmFolder folder = provider.folder();
    Path path = folder.regionFile(folder.name(), key);
    return new ShmRegion(provider.census(), RegionFile.create(path, key, number, length, access));
  }

  @Override
  public void close() {
    provider.census().closed(Census.Kind.DOMAIN);
  }
}
