package io.reactorrdma.verbs.shm.internal.queue;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.AbstractProvider;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.Window;
import io.reactorrdma.verbs.shm.internal.file.MappedFile;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import io.reactorrdma.verbs.shm.internal.memory.RegionFile;
import io.reactorrdma.verbs.shm.internal.memory.RegionSweeper;
import io.reactorrdma.verbs.shm.internal.memory.ShmRegion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A protection domain: a number that regions and queues carry. Owned by the control thread. */
public final class ShmDomain implements ProtectionDomain {
  final AbstractProvider provider;
  final ShmFolder folder;
  final RegionSweeper sweeper;
  final int number;
  final Map<Integer, ShmRegion> relayed = new ConcurrentHashMap<>();

  public ShmDomain(AbstractProvider provider, ShmFolder folder, RegionSweeper sweeper)
      throws IOException {
    this.provider = provider;
    this.folder = folder;
    this.sweeper = sweeper;
    this.number = folder.newNumber();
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
    int key = newKey();
    return own(RegionFile.create(path(key), key, number, spec, firstBytes), spec.access());
  }

  @Override
  public Region register(Segments memory, Set<Access> access) throws IOException {
    int key = newKey();
    return own(RegionFile.createFor(path(key), key, number, memory, ""), access);
  }

  @Override
  public Region map(Path file, long size, Set<Access> access) throws IOException {
    int key = newKey();
    MappedFile data =
        MappedFile.openData(file.toRealPath(), size, access.contains(Access.LOCAL_WRITE));
    return own(RegionFile.createForFile(path(key), key, number, data, access), access);
  }

  @Override
  public Window allocateWindow(Region region, long offset, int length, Set<Access> access)
      throws IOException {
    region.bytes().check();
    int key = newKey();
    return own(((ShmRegion) region).file.createWindow(path(key), key, offset, length), access);
  }

  /** Returns the key of a new region, if the process has room to map one. */
  private int newKey() throws IOException {
    ProcessLimit.MAPPINGS.require(1);
    return folder.newNumber();
  }

  private Path path(int key) {
    return folder.regionFile(folder.name(), key);
  }

  private ShmRegion own(RegionFile file, Set<Access> access) {
    return new ShmRegion(file, access, provider.tracker(), relayed);
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth) throws IOException {
    return new ShmSharedQueue(provider.tracker(), folder, depth);
  }

  @Override
  public void close() {
    provider.tracker().closed(ResourceTracker.Kind.DOMAIN);
  }
}
