package io.reactorrdma.verbs.shm.internal.memory;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.reactorrdma.internal.library.BundledLibrary;
import io.reactorrdma.verbs.shm.internal.file.ShmLibrary;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Copies long writes with stores that bypass the cache, which Java has not got. An ordinary store
 * must first take each line from the core that read it last, and between cores that share no cache
 * that makes a stream three times slower. Where the small native library is missing, or until it
 * has been loaded, copies are ordinary. Thread-safe.
 */
public final class StreamingCopy {
  /** Below this the peer's wait for memory outweighs the gain. */
  public static final int SHORTEST = 16 * 1024;

  private static final AtomicBoolean asked = new AtomicBoolean();
  private static volatile boolean loaded;

  private StreamingCopy() {}

  /**
   * Copies and returns true, or leaves it to the caller. The first long copy has the library
   * loaded, on {@code control}.
   */
  public static boolean tryCopy(
      ByteBuf source, int from, ByteBuffer target, int to, int length, Executor control) {
    if (length < SHORTEST || !isPoolMemory(source)) {
      return false;
    }
    if (!loaded) {
      if (!asked.getAndSet(true)) {
        control.execute(StreamingCopy::load);
      }
      return false;
    }
    Objects.checkFromIndexSize(from, length, source.capacity());
    Objects.checkFromIndexSize(to, length, target.capacity());
    ShmLibrary.copy(addressOf(source, from, length), ShmLibrary.address(target) + to, length);
    return true;
  }

  /** Other memory may be a mapped file, which if cut short would crash native code. */
  private static boolean isPoolMemory(ByteBuf buffer) {
    return buffer.isDirect()
        && buffer.alloc().isDirectBufferPooled()
        && !(buffer instanceof CompositeByteBuf)
        && buffer.nioBufferCount() == 1;
  }

  private static long addressOf(ByteBuf buffer, int from, int length) {
    if (buffer.hasMemoryAddress()) {
      return buffer.memoryAddress() + from;
    }
    ByteBuffer view = buffer.nioBuffer(from, length); // From Java 25, Netty may know no addresses.
    return ShmLibrary.address(view) + view.position();
  }

  static boolean isLoaded() {
    return loaded;
  }

  private static void load() {
    loaded = BundledLibrary.processor().equals("x86_64") && ShmLibrary.load();
  }
}
