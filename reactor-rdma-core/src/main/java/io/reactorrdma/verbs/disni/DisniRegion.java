package io.reactorrdma.verbs.disni;

import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.ResourceTracker;
import java.nio.ByteBuffer;

/**
 * An {@code ibv_mr} and the pages under it, of which {@code memory} is the part that was asked for.
 */
final class DisniRegion implements Region {
  private final ResourceTracker tracker;
  private final long handle;
  private final long address;
  private final int mappedBytes;
  private final int localKey;
  private final int remoteKey;
  private final ByteBuffer memory;

  DisniRegion(
      ResourceTracker tracker,
      long handle,
      long address,
      int mappedBytes,
      int localKey,
      int remoteKey,
      ByteBuffer memory) {
    this.tracker = tracker;
    this.handle = handle;
    this.address = address;
    this.mappedBytes = mappedBytes;
    this.localKey = localKey;
    this.remoteKey = remoteKey;
    this.memory = memory;
    tracker.opened(ResourceTracker.Kind.REGION);
  }

  @Override
  public ByteBuffer memory() {
    return memory;
  }

  @Override
  public long address() {
    return address;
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
  public void close() {
    tracker.closed(ResourceTracker.Kind.REGION);
    Errors.release(
        "registered memory",
        () -> {
          // If this throws the device may still use the pages, so they stay mapped.
          NativeLibrary.verbs().deregister(handle);
          Native.unmapMemory(address, mappedBytes);
          return 0;
        });
  }
}
