package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.internal.memory.Unreachable;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;

/** An {@code ibv_mr}, and the pages under it if they are ours. */
final class DisniRegion implements Region {
  /**
   * Memory at an address.
   *
   * @param mappedBytes what to unmap in the end, or 0 if the memory is the user's
   * @param stable whether no other party can take the pages away, as by cutting a file short
   */
  record Backing(long address, long mappedBytes, Segments bytes, boolean stable) {
    /**
     * Frees the pages if they are ours. If kept, their addresses last while a buffer leads to them.
     */
    void free(boolean kept) {
      // Copies, since the action that waits for the buffers to go must not lead to them.
      long start = address;
      long length = mappedBytes;
      if (length > 0 && kept) {
        Native.blankMemory(start, length);
        Unreachable.then(bytes.roots(), () -> Native.unmapMemory(start, length));
      } else if (length > 0) {
        Native.unmapMemory(start, length);
      }
    }
  }

  private final ResourceTracker tracker;
  private final long handle;
  private final Backing backing;
  private final int localKey;
  private final int remoteKey;
  private volatile boolean kept;

  DisniRegion(ResourceTracker tracker, long handle, Backing backing, int localKey, int remoteKey) {
    this.tracker = tracker;
    this.handle = handle;
    this.backing = backing;
    this.localKey = localKey;
    this.remoteKey = remoteKey;
    ProcessLimit.MAPPINGS.add(1);
    tracker.opened(ResourceTracker.Kind.REGION);
  }

  @Override
  public Segments bytes() {
    return backing.bytes;
  }

  @Override
  public void keepAddresses() {
    kept = true;
  }

  @Override
  public long address() {
    return backing.address;
  }

  /** Native code copies an inline send, and would crash on pages that have gone. */
  boolean allowsInline() {
    return backing.stable;
  }

  long handle() {
    return handle;
  }

  int localKey() {
    return localKey;
  }

  @Override
  public int remoteKey() {
    return remoteKey;
  }

  @Override
  public Runnable deregister() {
    ProcessLimit.MAPPINGS.add(-1);
    tracker.closed(ResourceTracker.Kind.REGION);
    boolean released =
        Errors.release("registered memory", () -> NativeLibrary.verbs().deregister(handle));
    // Otherwise the device may still use the pages, so they stay mapped.
    return released ? () -> backing.free(kept) : () -> {};
  }
}
