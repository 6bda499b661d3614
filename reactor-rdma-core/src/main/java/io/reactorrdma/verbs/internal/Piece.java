package io.reactorrdma.verbs.internal;

import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * One of the buffers that a request gathers from or scatters to. Immutable.
 *
 * @param region null only for a queue pair that {@linkplain QueuePair#readsAnyMemory reads any
 *     memory}
 * @param offset where the bytes are in the region
 * @param buffer the same bytes as Netty has them, if it does
 * @param index where the bytes are in the buffer
 */
public record Piece(
    @Nullable Region region, long offset, int length, @Nullable ByteBuf buffer, int index) {
  /** The most pieces that one request may have on any device. */
  public static final int MOST = 16;

  public Piece(Region region, long offset, int length) {
    this(region, offset, length, null, 0);
  }
}
