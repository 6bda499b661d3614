package io.reactorrdma.resp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import org.jspecify.annotations.Nullable;

/** The content of a bulk string that lies in a buffer which somebody else owns. Thread-safe. */
final class BufferView {
  private final ByteBuf buffer;
  private volatile byte @Nullable [] copy;

  BufferView(ByteBuf buffer) {
    this.buffer = buffer;
  }

  /** Once there is a copy, the owner may have released the buffer. */
  @Nullable ByteBuf bufferUnlessCopied() {
    return copy == null ? buffer : null;
  }

  byte[] bytes() {
    byte[] bytes = copy;
    return bytes != null ? bytes : copyOnce();
  }

  private synchronized byte[] copyOnce() {
    byte[] bytes = copy;
    if (bytes == null) {
      // The owner may release the buffer meanwhile, as a server does when its client leaves.
      buffer.retain();
      try {
        bytes = ByteBufUtil.getBytes(buffer);
      } finally {
        buffer.release();
      }
      copy = bytes;
    }
    return bytes;
  }
}
