package io.reactorrdma.endpoint;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.connection.internal.MemorySource;
import io.reactorrdma.connection.internal.pool.Span;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.internal.Segments;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Checks the buffers that users ask to register, and finds the memory behind them. */
final class UserBuffers {
  /** Equal only for the same range of the same object, whatever its {@code equals} says. */
  private record Identity(Object buffer, long start, int length) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Identity that
          && buffer == that.buffer
          && start == that.start
          && length == that.length;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(buffer);
    }
  }

  private UserBuffers() {}

  /** Returns the source of what remains of the buffer now. */
  static Callable<MemorySource> sourceOf(ByteBuffer buffer, Set<Access> access) {
    check(buffer.isDirect(), buffer.isReadOnly(), buffer.remaining(), access);
    ByteBuffer bytes = buffer.slice();
    Identity identity = new Identity(buffer, buffer.position(), buffer.remaining());
    Segments memory = Segments.checked(bytes, () -> {});
    return () -> {
      memory.probe(0); // The JDK refuses memory whose Arena is closed, or is another thread's.
      return MemorySource.of(memory, identity, access);
    };
  }

  /** Throws unless the buffer is of a kind that can be registered with these rights. */
  static void check(ByteBuf buffer, Set<Access> access) {
    ByteBuf root = rootOf(buffer);
    if (root instanceof CompositeByteBuf || buffer.nioBufferCount() > 1) {
      throw new IllegalArgumentException(
          "A composite buffer cannot be registered. Register its components, and join them with WorkRequest.and");
    }
    check(buffer.isDirect(), buffer.isReadOnly(), buffer.capacity(), access);
    // A device would go on using the memory that the buffer had freed by growing.
    if (root.maxCapacity() > root.capacity() && Span.behind(buffer) == null) {
      throw new IllegalArgumentException(
          "A ByteBuf that can grow can move, so it cannot be registered. Allocate it with directBuffer(length, length)");
    }
  }

  /**
   * Retains a buffer, and returns what releases it. Our allocator's memory stays even if the buffer
   * leaves it.
   */
  static Runnable hold(ByteBuf buffer) {
    buffer.retain();
    Span span = ReferenceCountUtil.retain(Span.behind(buffer));
    return () -> {
      ReferenceCountUtil.safeRelease(span);
      ReferenceCountUtil.safeRelease(buffer);
    };
  }

  /** Returns the source of the whole capacity of a buffer that the caller has retained. */
  static Callable<MemorySource> sourceOf(ByteBuf buffer, Set<Access> access) {
    ByteBuf root = rootOf(buffer);
    int capacity = root.capacity();
    long address = addressOf(root);
    Segments memory =
        Segments.checked(
            buffer.nioBuffer(0, buffer.capacity()).slice(),
            () -> {
              if (buffer.refCnt() == 0
                  || root.capacity() != capacity
                  || addressOf(root) != address) {
                throw new IllegalStateException(
                    "The region's ByteBuf has been resized, or released too often. Close a region before resizing its buffer");
              }
            });
    Identity identity = new Identity(buffer, address, capacity);
    return () -> MemorySource.of(memory, identity, access);
  }

  /** Returns the buffer that owns the memory of a slice, a duplicate or a wrapper. */
  private static ByteBuf rootOf(ByteBuf buffer) {
    ByteBuf inner = buffer instanceof CompositeByteBuf ? null : buffer.unwrap();
    return inner == null ? buffer : rootOf(inner);
  }

  /** Where Netty knows no addresses, the JDK itself refuses to touch memory that has been freed. */
  private static long addressOf(ByteBuf buffer) {
    return buffer.hasMemoryAddress() ? buffer.memoryAddress() : 0;
  }

  private static void check(boolean direct, boolean readOnly, int length, Set<Access> access) {
    if (!direct) {
      throw new IllegalArgumentException(
          "A heap buffer cannot be registered, as the garbage collector moves it. Use a direct buffer, or copy to a region");
    }
    if (length == 0) {
      throw new IllegalArgumentException(
          "An empty buffer cannot be registered. A ByteBuffer counts from its position to its limit");
    }
    // Linux pins memory for windows as it does for writing.
    if (readOnly && (access.contains(Access.LOCAL_WRITE) || access.contains(Access.WINDOWS))) {
      throw new IllegalArgumentException(
          "A read-only buffer takes no right but REMOTE_READ, not " + access);
    }
  }
}
