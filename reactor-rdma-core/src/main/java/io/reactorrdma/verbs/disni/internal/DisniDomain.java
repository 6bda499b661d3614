package io.reactorrdma.verbs.disni.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.disni.internal.DisniRegion.Backing;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.Window;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/** An {@code ibv_pd}. Owned by the control thread, but any thread may allocate a region. */
final class DisniDomain implements ProtectionDomain {
  private static final int ACCESS_ON_DEMAND = 1 << 6;
  private static final int ACCESS_RELAXED_ORDERING = 1 << 20;
  private static final int ACCESS_REMOTE =
      flags(Set.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC, Access.WINDOWS));

  /** Its list of a region's pages must fit in the largest block that the kernel allocates. */
  private static final long SOFT_ROCE_MOST = 1L << 30;

  /** An {@code ibv_mw} of type 2, with what its bind will need. */
  record MemoryWindow(ResourceTracker tracker, long handle, int remoteKey, int accessFlags)
      implements Window {
    @Override
    public void close() {
      tracker.closed(ResourceTracker.Kind.WINDOW);
      Errors.release("a memory window", () -> Native.destroyWindow(handle));
    }
  }

  /** An {@code ibv_srq}. */
  record SharedQueue(ResourceTracker tracker, long handle, Records posted)
      implements SharedReceiveQueue {
    @Override
    public void post(WorkBatch batch) throws IOException {
      posted.postReceives(handle, true, batch);
    }

    @Override
    public void close() {
      tracker.closed(ResourceTracker.Kind.SHARED_RECEIVE_QUEUE);
      Errors.release("a shared receive queue", () -> Native.destroySharedQueue(handle));
    }
  }

  final DisniDevice device;

  private final ResourceTracker tracker;
  private final DisniVerbs.Handle domain;
  private volatile boolean relaxed;

  DisniDomain(DisniDevice device, DisniVerbs.Handle domain) {
    this.device = device;
    this.tracker = device.provider.tracker();
    this.domain = domain;
    tracker.opened(ResourceTracker.Kind.DOMAIN);
  }

  long handle() {
    return domain.address();
  }

  @Override
  public void relaxOrdering() {
    relaxed = true;
  }

  // DiSNI's own regMr would make every user pass a JVM flag, for the sake of a scratch buffer.
  @Override
  public Region allocate(RegionSpec spec) throws IOException {
    int flags = flags(spec.access());
    if (spec.backing() == RegionSpec.Backing.ON_DEMAND) {
      device.capabilities().require(DeviceFeature.ON_DEMAND_PAGING);
      flags |= ACCESS_ON_DEMAND;
    }
    boolean huge = spec.backing() == RegionSpec.Backing.HUGE_PAGES;
    long size = huge ? Pages.HOST.mapped(spec) : spec.size();
    Path file = spec.file();
    Backing backing =
        file == null
            ? mapZeros(spec, size, huge)
            : mapFile(file, size, spec.alignment(), Native.PERSISTENT);
    if (Pages.isOnDaxFileSystem(spec)) {
      if (!device.capabilities().has(DeviceFeature.ON_DEMAND_PAGING)) {
        backing.free(false);
        throw new RdmaException(
            "Cannot register %s as persistent memory: Linux will not pin a file of a DAX file system, and the device %s has no on-demand paging. Use a DAX device, such as /dev/dax0.0"
                .formatted(file, device.capabilities().device()));
      }
      flags |= ACCESS_ON_DEMAND;
    }
    return pin(backing, size, flags);
  }

  @Override
  public Region register(Segments memory, Set<Access> access) throws IOException {
    long address = Native.addressOf(memory.segment(0));
    return pin(new Backing(address, 0, memory, false), memory.size(), flags(access));
  }

  @Override
  public Region map(Path file, long size, Set<Access> access) throws IOException {
    if (access.contains(Access.LOCAL_WRITE)) {
      return pin(mapFile(file, size, 1, Native.SHARED_WRITABLE), size, flags(access));
    }
    try {
      return pin(mapFile(file, size, 1, Native.SHARED_READABLE), size, flags(access));
    } catch (UnpinnableException e) {
      // Before 6.2, Linux pins only pages that it could write, so it needs private copies.
      return pin(mapFile(file, size, 1, Native.PRIVATE_READABLE), size, flags(access));
    }
  }

  /** Registers memory, or else frees it. */
  private Region pin(Backing backing, long size, int flags) throws IOException {
    try {
      ProcessLimit.MAPPINGS.require(1);
      int[] keys = new int[2];
      int ordering = relaxed && (flags & ACCESS_REMOTE) == 0 ? ACCESS_RELAXED_ORDERING : 0;
      long region =
          Native.registerMemory(handle(), backing.address(), size, flags | ordering, keys);
      if (region == -Errors.EFAULT) {
        throw new UnpinnableException(size);
      }
      if (region == -Errors.ENOMEM && size > SOFT_ROCE_MOST) {
        throw new RdmaException(
            "Cannot pin %d bytes: the host or its driver has no room for them. Soft-RoCE on a recent Linux takes memory only in parts of at most 1 GiB%s"
                .formatted(size, Errors.memlockAdvice()));
      }
      Errors.checkPinning(region, "pin " + size + " bytes");
      return new DisniRegion(tracker, region, backing, keys[0], keys[1]);
    } catch (IOException e) {
      backing.free(false);
      throw e;
    }
  }

  private static final class UnpinnableException extends RdmaException {
    private static final long serialVersionUID = 1L;

    UnpinnableException(long size) {
      super(
          "Cannot pin %d bytes: Linux refuses these pages. Before 6.2 it pins no read-only mapping of a file, so register the file's Path instead. From 6.5 it pins a file for writing only on tmpfs or hugetlbfs, which must have room for the whole file"
              .formatted(size));
    }
  }

  private static Backing mapZeros(RegionSpec spec, long size, boolean huge) throws IOException {
    int alignment = Math.max(spec.alignment(), huge ? Pages.HOST.hugeSize() : 1);
    String kind = huge ? " of huge pages (reserve them with 'sysctl vm.nr_hugepages=N')" : "";
    long address =
        Errors.check(Native.mapMemory(size, alignment, huge), "allocate " + size + " bytes" + kind);
    return new Backing(address, size, Segments.map(spec.size(), wrapperAt(address)), true);
  }

  private static Backing mapFile(Path file, long size, int alignment, int how) throws IOException {
    long[] mapped = new long[1];
    long address = Native.mapFile((file + "\0").getBytes(UTF_8), size, alignment, how, mapped);
    if (how == Native.PERSISTENT) {
      Errors.check(
          address,
          "map %s as persistent memory, which needs a DAX device, or a file of %d bytes or more on a DAX file system"
              .formatted(file, size));
      return new Backing(address, mapped[0], Segments.map(size, wrapperAt(address)), true);
    }
    Errors.check(address, "map " + file);
    Segments bytes = Segments.mapFile(size, wrapperAt(address), how == Native.SHARED_WRITABLE);
    return new Backing(address, mapped[0], bytes, false);
  }

  private static Segments.Mapper wrapperAt(long address) {
    return (offset, length) -> Native.wrapMemory(address + offset, length);
  }

  /** Translates to {@code enum ibv_access_flags}. */
  private static int flags(Set<Access> access) {
    int flags = 0;
    for (Access right : access) {
      flags |=
          switch (right) {
            case LOCAL_WRITE -> 1;
            case REMOTE_WRITE -> 2;
            case REMOTE_READ -> 4;
            case REMOTE_ATOMIC -> 8;
            case WINDOWS -> 16;
          };
    }
    return flags;
  }

  @Override
  public Window allocateWindow(Region region, long offset, int length, Set<Access> access)
      throws IOException {
    device.capabilities().require(DeviceFeature.WINDOWS);
    int[] key = new int[1];
    long window = Errors.check(Native.createWindow(handle(), key), "create a memory window");
    tracker.opened(ResourceTracker.Kind.WINDOW);
    return new MemoryWindow(tracker, window, key[0], flags(access));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth) throws IOException {
    // This comes first: if there is no memory for it, nothing is left to destroy.
    Records posted = Records.forPosting();
    long queue =
        Errors.checkPinning(
            Native.createSharedQueue(handle(), depth), "create a shared receive queue");
    tracker.opened(ResourceTracker.Kind.SHARED_RECEIVE_QUEUE);
    return new SharedQueue(tracker, queue, posted);
  }

  @Override
  public void close() {
    tracker.closed(ResourceTracker.Kind.DOMAIN);
    Errors.release("a protection domain", domain::destroy);
    device.domainClosed();
  }
}
