package io.reactorrdma.endpoint.internal.pool;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledDirectByteBuf;
import io.netty.util.internal.CleanableDirectBuffer;
import java.nio.ByteBuffer;

/** A buffer whose memory is a {@link Span}. It is as safe for threads as any of Netty's. */
final class SpanByteBuf extends UnpooledDirectByteBuf {
  private Span span;

  /** Takes over one reference to the span. The first {@code length} bytes are readable. */
  SpanByteBuf(PoolAllocator allocator, Span span, int length, int maxCapacity) {
    super(allocator, span.memory.slice(0, length), maxCapacity);
    this.span = span;
  }

  Span span() {
    return span;
  }

  @Override
  public ByteBuf capacity(int newCapacity) {
    Span old = span;
    super.capacity(newCapacity);
    if (span != old) {
      old.release();
    }
    return this;
  }

  /** Netty calls this for a change of capacity, and then copies the bytes. */
  @Override
  protected CleanableDirectBuffer allocateDirectBuffer(int capacity) {
    span = ((PoolAllocator) alloc()).span(capacity);
    ByteBuffer memory = span.memory.slice();
    return new CleanableDirectBuffer() {
      @Override
      public ByteBuffer buffer() {
        return memory;
      }

      @Override
      public void clean() {}
    };
  }

  @Override
  protected void deallocate() {
    super.deallocate();
    span.release();
  }
}
