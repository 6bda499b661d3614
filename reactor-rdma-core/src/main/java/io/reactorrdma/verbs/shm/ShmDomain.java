package io.reactorrdma.verbs.shm;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.Window;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/** A protection domain: a number that regions and queues carry. Owned by the control thread. */
record ShmDomain(ShmProvider provider, int number) implements ProtectionDomain {
  ShmDomain {
    provider.tracker().opened(ResourceTracker.Kind.DOMAIN);
  }

  @Override
  public Region allocate(RegionSpec spec) throws IOException {
    return allocate(spec, Integer.MAX_VALUE);
  }

  @Override
  public Region allocate(RegionSpec spec, int firstBytes) throws IOException {
    if (spec.backing() == RegionSpec.Backing.ON_DEMAND
        || spec.backing() == RegionSpec.Backing.PERSISTENT) {
      throw new RdmaException(
          "The shm provider has no %s. Register ordinary memory"
              .formatted(spec.file() == null ? "on-demand paging" : "persistent memory"));
    }
    int key = provider.nextNumber();
    return new ShmRegion(provider, RegionFile.create(path(key), key, number, spec, firstBytes));
  }

  @Override
  public Region register(Segments memory, Set<Access> access) throws IOException {
    int key = provider.nextNumber();
    return new ShmRegion(
        provider, RegionFile.createFor(path(key), key, number, memory, null, access));
  }

  @Override
  public Region map(Path file, long size, Set<Access> access) throws IOException {
    int key = provider.nextNumber();
    Path header = path(key);
    DataFile data = DataFile.open(file.toRealPath(), size, access.contains(Access.LOCAL_WRITE));
    return new ShmRegion(
        provider, RegionFile.createFor(header, key, number, data.bytes, data, access));
  }

  @Override
  public Window allocateWindow(Region region, long offset, int length, Set<Access> access)
      throws IOException {
    int key = provider.nextNumber();
    region.bytes().check();
    RegionFile file = ((ShmRegion) region).file().createWindow(path(key), key, offset, length);
    return new ShmWindow(provider, file, access);
  }

  /** Returns where a new region's file goes, if the process has room to map one. */
  private Path path(int key) throws IOException {
    ProcessLimit.MAPPINGS.require(1);
    ShmFolder folder = provider.folder();
    return folder.regionFile(folder.name(), key);
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth) throws IOException {
    return new ShmSharedQueue(provider, depth);
  }

  @Override
  public void close() {
    provider.tracker().closed(ResourceTracker.Kind.DOMAIN);
  }
}
