package io.reactorrdma.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.reactorrdma.internal.memory.JvmMemory;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Collects a large payload as slices of the buffers in which it arrives. A slice keeps its whole
 * buffer from being reused, so a piece that fills little of its buffer is copied to the heap
 * instead. So is every piece while the payloads of the process, finished or not, hold an eighth of
 * the JVM's limit on direct memory. Owned by its decoder's thread.
 */
final class SlicedPayload {
  /** The length from which a payload is worth keeping in buffers. */
  static final int MIN_BYTES = 32 * 1024;

  private static final int MIN_SLICE_BYTES = 1024;

  /** A slice is at least this fraction of its buffer, unless it ends the payload. */
  private static final int MAX_WASTE_FACTOR = 8;

  /** Small enough that no collector gives such an array a region of its own. */
  private static final int MAX_COPY_BYTES = 64 * 1024;

  private static final long MAX_HELD_BYTES = JvmMemory.MAX_DIRECT_BYTES / 8;
  private static final AtomicLong allHeldBytes = new AtomicLong();

  private final int length;
  private final long maxHeldBytes;
  private final Pieces pieces = new Pieces();
  private final Accumulator copied = new Accumulator();

  SlicedPayload(int length) {
    this(length, MAX_HELD_BYTES);
  }

  SlicedPayload(int length, long maxHeldBytes) {
    this.length = length;
    this.maxHeldBytes = maxHeldBytes;
  }

  /** Returns the capacity of the buffers that the payloads of this process hold slices of. */
  static long allHeldBytes() {
    return allHeldBytes.get();
  }

  int arrivedBytes() {
    return pieces.writerIndex() + copied.length();
  }

  /** Takes some of what has arrived, and tells whether the payload is whole. */
  boolean fill(ByteBuf in) {
    int missing = length - arrivedBytes();
    int count = Math.min(missing, in.readableBytes());
    boolean dense = count >= Math.max(MIN_SLICE_BYTES, in.capacity() / MAX_WASTE_FACTOR);
    if ((dense || count == missing) && pieces.tryHold(in.capacity())) {
      addCopied();
      pieces.addComponent(true, in.readRetainedSlice(count));
    } else {
      copied.append(in, Math.min(count, MAX_COPY_BYTES - copied.length()), MAX_COPY_BYTES);
      if (copied.length() == MAX_COPY_BYTES || arrivedBytes() == length) {
        addCopied();
      }
    }
    return arrivedBytes() == length;
  }

  /** Returns the payload. Whoever takes it releases it, even if it is not whole. */
  ByteBuf buffer() {
    return pieces;
  }

  private void addCopied() {
    if (copied.length() > 0) {
      pieces.addComponent(true, Unpooled.wrappedBuffer(copied.take()));
    }
  }

  /** Counts against the limit until its last reference is released, on whichever thread. */
  private final class Pieces extends CompositeByteBuf {
    private long heldBytes;

    Pieces() {
      super(UnpooledByteBufAllocator.DEFAULT, false, Integer.MAX_VALUE);
    }

    boolean tryHold(int bytes) {
      if (allHeldBytes.addAndGet(bytes) > maxHeldBytes) {
        allHeldBytes.addAndGet(-bytes);
        return false;
      }
      heldBytes += bytes;
      return true;
    }

    @Override
    protected void deallocate() {
      allHeldBytes.addAndGet(-heldBytes);
      super.deallocate();
    }
  }
}
