package io.reactorrdma.verbs.shm.internal.socket;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.util.concurrent.FastThreadLocal;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Has a socket read into a small buffer of its loop's, so that a wake-up allocates nothing. */
final class ReusedReadBuffer extends DefaultMaxMessagesRecvByteBufAllocator {
  private static final int SIZE = 512;
  private static final int FRAME_READ_SIZE = 128 * 1024;

  private static final FastThreadLocal<@Nullable ByteBuf> KEPT = new FastThreadLocal<>();

  @Override
  @SuppressWarnings("deprecation") // Netty still declares this return type.
  public Handle newHandle() {
    return new MaxMessageHandle() {
      @Override
      public int guess() {
        return SIZE;
      }

      @Override
      public ByteBuf allocate(ByteBufAllocator allocator) {
        if (lastBytesRead() >= SIZE) { // A relay's frame is arriving.
          return allocator.ioBuffer(FRAME_READ_SIZE);
        }
        ByteBuf kept = KEPT.get();
        // A decoder holds on to a buffer with part of a message in it.
        if (kept != null && kept.refCnt() > 1) {
          return allocator.ioBuffer(SIZE);
        }
        if (kept == null) {
          kept = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(SIZE));
          KEPT.set(kept);
        }
        return kept.clear().retain();
      }
    };
  }
}
