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
import io.reactorrdma.verbs.internal.Capabilities;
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

  private record Mapped(long address, long bytes) {}

  private final ResourceTracker tracker;
  private final DisniDevice device;
  private final DisniVerbs.Handle domain;
  private volatile boolean relaxed;

  DisniDomain(ResourceTracker tracker, DisniDevice device, DisniVerbs.Handle domain) {
    this.tracker = tracker;
    this.device = device;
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
    Mapped mapped = map(spec, size, huge);
    long address = mapped.address;
    try {
      if (Pages.isOnDaxFileSystem(spec)) {
        checkDaxFile(spec);
        flags |= ACCESS_ON_DEMAND;
      }
      return pin(
          new Backing(address, mapped.bytes, Segments.map(spec.size(), wrapperAt(address)), true),
          size,
          flags);
    } catch (IOException e) {
      Native.unmapMemory(address, mapped.bytes);
      throw e;
    }
  }

  @Override
  public Region register(Segments memory, Set<Access> access) throws IOException {
    long address = Native.addressOf(memory.segment(0));
    return pin(new Backing(address, 0, memory, false), memory.size(), flags(access));
  }

  @Override
  public Region map(Path file, long size, Set<Access> access) throws IOException {
    if (access.contains(Access.LOCAL_WRITE)) {
      return mapAndPin(file, size, access, Native.SHARED_WRITABLE);
    }
    try {
      return mapAndPin(file, size, access, Native.SHARED_READABLE);
    } catch (UnpinnableException e) {
      // Before 6.2, Linux pins only pages that it could write, so it needs private copies.
      return mapAndPin(file, size, access, Native.PRIVATE_READABLE);
    }
  }

  private Region mapAndPin(Path file, long size, Set<Access> access, int how) throws IOException {
    Mapped mapped = mapFile(file, size, 1, how, "map " + file);
    long address = mapped.address;
    try {
      Segments bytes = Segments.mapFile(size, wrapperAt(address), how == Native.SHARED_WRITABLE);
      return pin(new Backing(address, mapped.bytes, bytes, false), size, flags(access));
    } catch (IOException e) {
      Native.unmapMemory(address, mapped.bytes);
      throw e;
    }
  }

  private static Segments.Mapper wrapperAt(long address) {
    return (offset, length) -> Native.wrapMemory(address + offset, length);
  }

  private Region pin(Backing backing, long size, int flags) throws IOException {
    ProcessLimit.MAPPINGS.require(1);
    int[] keys = new int[3];
    int ordering = relaxed && (flags & ACCESS_REMOTE) == 0 ? ACCESS_RELAXED_ORDERING : 0;
    long region = Native.registerMemory(handle(), backing.address(), size, flags | ordering, keys);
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
  }

  private static final class UnpinnableException extends RdmaException {
    private static final long serialVersionUID = 1L;

    UnpinnableException(long size) {
      super(
          "Cannot pin %d bytes: Linux refuses these pages. Before 6.2 it pins no read-only mapping of a file, so register the file's Path instead. From 6.5 it pins a file for writing only on tmpfs or hugetlbfs, which must have room for the whole file"
              .formatted(size));
    }
  }

  private static Mapped mapFile(Path file, long size, int alignment, int how, String action)
      throws RdmaException {
    long[] bytes = new long[1];
    long address = Native.mapFile((file + "\0").getBytes(UTF_8), size, alignment, how, bytes);
    return new Mapped(Errors.check(address, action), bytes[0]);
  }

  private void checkDaxFile(RegionSpec spec) throws RdmaException {
    Capabilities capabilities = device.capabilities();
    if (!capabilities.has(DeviceFeature.ON_DEMAND_PAGING)) {
      throw new RdmaException(
          "Cannot register %s as persistent memory: Linux will not pin a file of a DAX file system, and the device %s has no on-demand paging. Use a DAX device, such as /dev/dax0.0"
              .formatted(spec.file(), capabilities.device()));
    }
  }

  private static Mapped map(RegionSpec spec, long size, boolean huge) throws RdmaException {
    Path file = spec.file();
    if (file != null) {
      return mapFile(
          file,
          size,
          spec.alignment(),
          Native.PERSISTENT,
          "map %s as persistent memory, which needs a DAX device, or a file of %d bytes or more on a DAX file system"
              .formatted(file, size));
    }
    int alignment = Math.max(spec.alignment(), huge ? Pages.HOST.hugeSize() : 1);
    String action =
        "allocate "
            + size
            + " bytes"
            + (huge ? " of huge pages (reserve them with 'sysctl vm.nr_hugepages=N')" : "");
    return new Mapped(Errors.check(Native.mapMemory(size, alignment, huge), action), size);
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
    return new DisniWindow(tracker, window, key[0], flags(access));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth) throws IOException {
    return new DisniSharedQueue(
        tracker,
        new Records(WorkBatch.CAPACITY * Native.RECEIVE_WORDS),
        Errors.checkPinning(
            Native.createSharedQueue(handle(), depth), "create a shared receive queue"));
  }

  @Override
  public void close() {
    tracker.closed(ResourceTracker.Kind.DOMAIN);
    Errors.release("a protection domain", domain::destroy);
    device.domainClosed();
  }
}
