package io.reactorrdma.verbs.shm.internal.memory;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.Window;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A region that this process owns, or a memory window: a file with no data of its own, which points
 * into a region's.
 */
public final class ShmRegion implements Region, Window {
  public final RegionFile file;

  private final Set<Access> access;
  private final ResourceTracker tracker;
  private final Map<Integer, ShmRegion> relayed;

  /**
   * {@code relayed} is a thread-safe table, by key, of those for which a peer may ask for a relay.
   */
  public ShmRegion(
      RegionFile file,
      Set<Access> access,
      ResourceTracker tracker,
      Map<Integer, ShmRegion> relayed) {
    this.file = file;
    this.access = access;
    this.tracker = tracker;
    this.relayed = relayed;
    if (!file.isWindow()) {
      grant();
    }
    if (file.isElsewhere()) {
      relayed.put(file.key, this);
    }
    tracker.opened(kind());
  }

  private ResourceTracker.Kind kind() {
    return file.isWindow() ? ResourceTracker.Kind.WINDOW : ResourceTracker.Kind.REGION;
  }

  /** Makes the key work, which for a window is to bind it. */
  public void grant() {
    file.grant(access);
  }

  /** Returns what a relay's {@code use} makes of the region, or null if it is deregistered. */
  public synchronized <T> @Nullable T useInRelay(Function<RegionFile, @Nullable T> use) {
    return relayed.containsKey(file.key) ? use.apply(file) : null;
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
    return file.address;
  }

  @Override
  public int remoteKey() {
    return file.key;
  }

  @Override
  public Runnable deregister() {
    synchronized (this) { // A relay's copy that is under way must end before the memory goes.
      relayed.remove(file.key);
    }
    file.revoke();
    file.delete();
    tracker.closed(kind());
    return file::unmap;
  }

  @Override
  public void close() {
    deregister().run();
  }
}
