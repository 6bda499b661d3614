package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.endpoint.internal.RegionMemory;
import io.reactorrdma.endpoint.internal.RegionMemory.Kind;
import io.reactorrdma.endpoint.internal.ShadowedBytes;
import io.reactorrdma.verbs.internal.Segments;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/**
 * Registered memory, outside the heap: the library's, the caller's own buffer, or a mapped file.
 * Copy bytes in and out, or work on them in place with {@link #buffer}. Any thread may call any
 * method, but accesses are not ordered: do not touch bytes that unfinished work names.
 *
 * <p>A method that touches the bytes throws {@link IllegalStateException} if their owner has taken
 * them away, as by cutting a file short. One that writes throws it if they are read-only.
 *
 * <p>The caller frees a region by closing it. Closing its endpoint closes it too.
 */
public final class MemoryRegion implements AutoCloseable {
  final RegionMemory memory;
  private final Lease lease;
  private final ShadowedBytes bytes;
  private final Segments segments;

  MemoryRegion(RegionMemory memory) {
    this.memory = memory;
    this.lease = memory.lease;
    this.bytes = memory.bytes;
    this.segments = lease.region().bytes();
  }

  /** Returns the length in bytes. */
  public long size() {
    return segments.size();
  }

  /** Returns what the peer needs in order to reach this region. */
  public RemoteRegion descriptor() {
    return RemoteRegion.of(
        lease.region().address(),
        size(),
        lease.region().remoteKey(),
        memory.access,
        memory.kind == Kind.PERSISTENT ? RemoteRegion.PERSISTENT : 0);
  }

  /**
   * Returns a buffer that is {@code length} of the region's own bytes, from {@code offset}: nothing
   * is copied. It is big-endian, and read-only if the memory is.
   *
   * <p>Finish with the buffer before the region or its endpoint is closed, which frees the memory
   * at once. After that the buffer has lost the region's bytes, and reads as zeros, but touching it
   * cannot crash the JVM. A {@code ByteBuffer} that you registered stays yours, with its bytes.
   *
   * <p>For a file it is a mapping like those of {@code FileChannel.map}, and as unsafe to read once
   * the file has been cut short.
   *
   * @throws IllegalArgumentException if the length is over 1 GiB
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed; if it was registered
   *     from a {@code ByteBuf}, whose memory Netty frees whoever still refers to it; or if a
   *     cancelled receive is still posted on these bytes and another has been given a message there
   */
  public ByteBuffer buffer(long offset, int length) {
    if (length > Segments.LONGEST_RANGE) {
      throw new IllegalArgumentException(
          "One buffer has at most 1 GiB, not " + length + " bytes. Ask for several");
    }
    if (memory.kind == Kind.BYTE_BUF) {
      throw new IllegalStateException(
          "A ByteBuffer could outlive this region's ByteBuf. Work in place on the ByteBuf itself");
    }
    memory.acquire();
    try {
      ByteBuffer buffer = bytes.expose(offset, length);
      lease.region().keepAddresses();
      return buffer;
    } finally {
      lease.release();
    }
  }

  /**
   * Reads a word in one piece, as atomic operations see it, in this machine's byte order.
   *
   * @throws IllegalArgumentException if the offset is not a multiple of 8
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public long getLong(long offset) {
    checkAligned(offset);
    memory.acquire();
    try {
      if (bytes.isShadowed(offset, Long.BYTES)) {
        ByteBuffer word = word();
        bytes.get(offset, word);
        return word.getLong(0);
      }
      return segments.getWord(offset);
    } finally {
      lease.release();
    }
  }

  /**
   * Writes a word in one piece, as atomic operations see it, in this machine's byte order. Returns
   * this region.
   *
   * @throws IllegalArgumentException if the offset is not a multiple of 8
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public MemoryRegion putLong(long offset, long value) {
    checkAligned(offset);
    checkWritable();
    memory.acquire();
    try {
      if (bytes.isShadowed(offset, Long.BYTES)) {
        bytes.put(offset, word().putLong(0, value));
      } else {
        segments.putWord(offset, value);
      }
    } finally {
      lease.release();
    }
    return this;
  }

  private static ByteBuffer word() {
    return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.nativeOrder());
  }

  private void checkAligned(long offset) {
    long misalignment = lease.region().address() % Long.BYTES;
    if (misalignment == 0 && offset % Long.BYTES != 0) {
      throw new IllegalArgumentException("A word's offset must be a multiple of 8, not " + offset);
    }
    if ((lease.region().address() + offset) % Long.BYTES != 0) {
      throw new IllegalArgumentException(
          "A word's address must be a multiple of 8, and this region's buffer does not start at one. Register ByteBuffer.alignedSlice(8)");
    }
    Objects.checkFromIndexSize(offset, Long.BYTES, size());
  }

  private void checkWritable() {
    if (segments.isReadOnly()) {
      throw new IllegalStateException(
          "The region is read-only. Register a writable buffer, or a file with LOCAL_WRITE");
    }
  }

  /**
   * Copies {@code source} to {@code offset}, and returns this region.
   *
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public MemoryRegion put(long offset, byte[] source) {
    return put(offset, ByteBuffer.wrap(source));
  }

  /**
   * Copies the remaining bytes of {@code source} to {@code offset}, advances {@code source}, and
   * returns this region.
   *
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public MemoryRegion put(long offset, ByteBuffer source) {
    checkWritable();
    memory.acquire();
    try {
      bytes.put(offset, source);
    } finally {
      lease.release();
    }
    source.position(source.limit());
    return this;
  }

  /**
   * Returns a copy of {@code length} bytes from {@code offset}.
   *
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public byte[] get(long offset, int length) {
    Objects.checkFromIndexSize(offset, length, size());
    byte[] copy = new byte[length];
    get(offset, ByteBuffer.wrap(copy));
    return copy;
  }

  /**
   * Fills what remains of {@code target} with the bytes from {@code offset}, and advances {@code
   * target}.
   *
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public void get(long offset, ByteBuffer target) {
    memory.acquire();
    try {
      bytes.get(offset, target);
    } finally {
      lease.release();
    }
    target.position(target.limit());
  }

  /**
   * Allows no further use, and frees the memory, or gives it back to its owner, once unfinished
   * work on it has ended. It does not block, and a second call does nothing.
   */
  @Override
  public void close() {
    lease.close();
  }
}
