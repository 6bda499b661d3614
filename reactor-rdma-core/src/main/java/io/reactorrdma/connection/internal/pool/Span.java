package io.reactorrdma.connection.internal.pool;

import io.netty.buffer.ByteBuf;
import io.netty.util.AbstractReferenceCounted;
import io.reactorrdma.verbs.internal.Segments;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Memory on loan. A buffer holds one reference, and so does each request that names it, since a
 * buffer that grows moves to other memory. Thread-safe.
 */
public final class Span extends AbstractReferenceCounted {
  /** Null for memory that is Netty's, which no device can read. */
  final @Nullable Chunk chunk;

  /** Where it begins in its chunk, and so in that chunk's region. */
  public final int offset;

  /** Its position must not be moved. */
  public final ByteBuffer memory;

  private final Runnable giveBack;
  private volatile @Nullable Runnable onFree;

  Span(@Nullable Chunk chunk, int offset, ByteBuffer memory, Runnable giveBack) {
    this.chunk = chunk;
    this.offset = offset;
    this.memory = memory;
    this.giveBack = giveBack;
  }

  /** Returns the span that holds a buffer's bytes, if that is one of ours or a view of one. */
  public static @Nullable Span behind(ByteBuf buffer) {
    for (ByteBuf each = buffer; each != null; each = each.unwrap()) {
      if (each instanceof SpanByteBuf own) {
        return own.span();
      }
    }
    return null;
  }

  /** Returns where a byte of a buffer that this span is {@link #behind} lies in the chunk. */
  public int offsetOf(ByteBuf buffer, int index) {
    return offset + distance(memory, buffer.nioBuffer(index, 1));
  }

  /**
   * Returns how far one direct buffer's position lies past another's, modulo 1 GiB. A slice does
   * not tell where it begins, and not every JVM tells addresses, but all tell their low bits.
   */
  public static int distance(ByteBuffer from, ByteBuffer to) {
    int modulus = Segments.LONGEST_RANGE;
    return Math.floorMod(
        to.alignmentOffset(to.position(), modulus) - from.alignmentOffset(from.position(), modulus),
        modulus);
  }

  /** Sets what runs, on any thread, when the memory goes back. */
  void onFree(Runnable action) {
    onFree = action;
  }

  @Override
  protected void deallocate() {
    giveBack.run();
    Runnable action = onFree;
    if (action != null) {
      action.run();
    }
  }

  @Override
  public Span touch(Object hint) {
    return this;
  }
}
