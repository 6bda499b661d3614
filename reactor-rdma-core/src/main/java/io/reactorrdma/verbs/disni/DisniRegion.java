package io.reactorrdma.verbs.disni;

import com.ibm.disni.verbs.IbvMr;
import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.Region;
import java.nio.ByteBuffer;

/** An {@code ibv_mr} and the pages under it. */
final class DisniRegion implements Region {
  private final Census census;
  private final IbvMr region;
  private final ByteBuffer memory;

  DisniRegion(Census census, IbvMr region, int length) {
    this.census = census;
    this.region = region;
    this.memory = Native.wrapMemory(region.getAddr(), length);
    census.opened(Census.Kind.REGION);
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
    census.closed(Census.Kind.REGION);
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
