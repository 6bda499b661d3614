package io.reactorrdma.verbs.disni;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.disni.internal.DisniVerbs;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Pages;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.ResourceTracker;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.Window;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/** An {@code ibv_pd}. Owned by the control thread, but any thread may allocate a region. */
final class DisniDomain implements ProtectionDomain {

  private static final int ACCESS_ON_DEMAND = 1 << 6;

  private final ResourceTracker tracker;
  private final DisniDevice device;
  private final DisniVerbs.Handle domain;

  DisniDomain(ResourceTracker tracker, DisniDevice device, DisniVerbs.Handle domain) {
    this.tracker = tracker;
    this.device = device;
    this.domain = domain;
    tracker.opened(ResourceTracker.Kind.DOMAIN);
  }

  long handle() {
    return domain.address();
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
    int size = huge ? (int) Pages.HOST.mapped(spec) : spec.length();
    long address = map(spec, size, huge);
    try {
      if (Pages.isOnDaxFileSystem(spec)) {
        checkDaxFile(spec);
        flags |= ACCESS_ON_DEMAND;
      }
      int[] keys = new int[3];
      long region =
          Errors.checkPinning(
              Native.registerMemory(handle(), address, size, flags, keys),
              "pin " + size + " bytes");
      return new DisniRegion(
          tracker,
          region,
          address,
          size,
          keys[0],
          keys[1],
          Native.wrapMemory(address, spec.length()));
    } catch (IOException e) {
      Native.unmapMemory(address, size);
      throw e;
    }
  }

  private void checkDaxFile(RegionSpec spec) throws RdmaException {
    Capabilities capabilities = device.capabilities();
    if (!capabilities.has(DeviceFeature.ON_DEMAND_PAGING)) {
      throw new RdmaException(
          "Cannot register %s as persistent memory: Linux will not pin a file of a DAX file system, and the device %s has no on-demand paging. Use a DAX device, such as /dev/dax0.0"
              .formatted(spec.file(), capabilities.device()));
    }
  }

  private static long map(RegionSpec spec, int size, boolean huge) throws RdmaException {
    Path file = spec.file();
    long address =
        Native.mapMemory(
            size,
            Math.max(spec.alignment(), huge ? Pages.HOST.hugeSize() : 1),
            huge,
            file == null ? null : (file + "\0").getBytes(UTF_8));
    if (file != null) {
      return Errors.check(
          address,
          "map %s as persistent memory, which needs a file of %d bytes or more on a DAX file system"
              .formatted(file, size));
    }
    return Errors.check(
        address,
        "allocate "
            + size
            + " bytes"
            + (huge ? " of huge pages (reserve them with 'sysctl vm.nr_hugepages=N')" : ""));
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
  public Window allocateWindow(Region region, int offset, int length, Set<Access> access)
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
