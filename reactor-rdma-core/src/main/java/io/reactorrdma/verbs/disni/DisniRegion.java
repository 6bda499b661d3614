package io.reactorrdma.verbs.disni;

import com.ibm.disni.verbs.IbvMr;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.ResourceTracker;
import java.nio.ByteBuffer;

/** An {@code ibv_mr} and the pages under it. */
final class DisniRegion implements Region {
  private final ResourceTracker tracker;
  private final IbvMr region;
  private final ByteBuffer memory;

  DisniRegion(ResourceTracker tracker, IbvMr region, int length) {
    this.tracker = tracker;
    this.region = region;
    this.memory = Native.wrapMemory(region.getAddr(), length);
    tracker.opened(ResourceTracker.Kind.REGION);
  }

  @Override
  public ByteBuffer memory() {
    return memory;
  }

  @Override
  public long address() {
    return region.getAddr();
  }

  long handle() {
    return Native.handle(region);
  }

  int localKey() {
    return region.getLkey();
  }

  @Override
  public int remoteKey() {
    return region.getRkey();
  }

  @Override
  public void close() {
    tracker.closed(ResourceTracker.Kind.REGION);
    Errors.release(
        "registered memory",
        () -> {
          // If this throws the device may still use the pages, so they stay mapped.
          region.deregMr().execute().free();
          Native.unmapMemory(region.getAddr(), region.getLength());
          return 0;
        });
  }
}
