package io.reactorrdma.connection.internal.pool;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.reactorrdma.verbs.RdmaProvider;
import org.jspecify.annotations.Nullable;

/**
 * The allocator of a channel that can send large messages in place. Large direct buffers come from
 * an {@link Arena}, and all others from Netty. Thread-safe.
 */
public final class PoolAllocator extends AbstractByteBufAllocator {
  public static final PoolAllocator INSTANCE =
      new PoolAllocator(Arena.SHARED, 16 * 1024, ByteBufAllocator.DEFAULT);

  /**
   * Shared memory copies from any buffer, so there the arena has only those that Netty would not
   * pool. A further class of buffer makes codecs that work a word at a time several times slower.
   */
  private static final PoolAllocator ON_SHARED_MEMORY =
      new PoolAllocator(Arena.SHARED, (1 << 20) + 1, ByteBufAllocator.DEFAULT);

  private final Arena arena;
  private final int leastBytes;
  private final ByteBufAllocator others;

  public PoolAllocator(Arena arena, int leastBytes, ByteBufAllocator others) {
    super(prefersDirect());
    this.arena = arena;
    this.leastBytes = leastBytes;
    this.others = others;
  }

  /** Asks Netty's own allocator, which heeds the platform and {@code io.netty.noPreferDirect}. */
  private static boolean prefersDirect() {
    ByteBuf sample = UnpooledByteBufAllocator.DEFAULT.buffer(1);
    boolean direct = sample.isDirect();
    sample.release();
    return direct;
  }

  /** Gives a channel the allocator that suits its provider, unless its user has chosen one. */
  public static void install(Channel channel, RdmaProvider provider) {
    if (channel.alloc() == ByteBufAllocator.DEFAULT || channel.alloc() == ON_SHARED_MEMORY) {
      channel.config().setAllocator(provider == RdmaProvider.shm() ? ON_SHARED_MEMORY : INSTANCE);
    }
  }

  /** Returns the allocator to use for bytes that are copied in anyway. */
  public static ByteBufAllocator forCopies(ByteBufAllocator allocator) {
    return allocator instanceof PoolAllocator own ? own.others : allocator;
  }

  /** Returns an empty buffer from the arena, of at least one byte, or null if that is full. */
  public @Nullable ByteBuf tryAllocate(int bytes) {
    return emptyBufferOf(arena.take(bytes), Integer.MAX_VALUE);
  }

  private @Nullable ByteBuf emptyBufferOf(@Nullable Span span, int maxCapacity) {
    return span == null
        ? null
        : toLeakAwareBuffer(
            new SpanByteBuf(this, span, span.memory.capacity(), maxCapacity).clear());
  }

  /**
   * Returns a buffer of the first {@code length} bytes, which takes over a reference to the span.
   */
  ByteBuf wrap(Span span, int length) {
    return toLeakAwareBuffer(new SpanByteBuf(this, span, length, Integer.MAX_VALUE));
  }

  /** Returns memory for a buffer that changes its capacity. */
  Span span(int bytes) {
    Span span = bytes < leastBytes ? null : arena.takeOrOverflow(bytes);
    if (span != null) {
      return span;
    }
    ByteBuf other = others.directBuffer(Math.max(1, bytes));
    return new Span(null, 0, other.nioBuffer(0, bytes).slice(), other::release);
  }

  @Override
  protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
    ByteBuf own =
        initialCapacity < leastBytes
            ? null
            : emptyBufferOf(arena.takeOrOverflow(initialCapacity), maxCapacity);
    return own != null ? own : others.directBuffer(initialCapacity, maxCapacity);
  }

  @Override
  protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
    return others.heapBuffer(initialCapacity, maxCapacity);
  }

  @Override
  public boolean isDirectBufferPooled() {
    return true;
  }
}
