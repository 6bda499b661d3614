package io.reactorrdma.endpoint;

import io.reactorrdma.endpoint.internal.connection.RcConnection;
import io.reactorrdma.endpoint.internal.memory.Lease;
import io.reactorrdma.verbs.RegionSpec;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/**
 * Registered memory, outside the heap. Bytes are copied in and out, so that no reference can
 * outlive the memory. Any thread may call any method, but accesses are not ordered: do not touch
 * bytes that unfinished work names.
 *
 * <p>The caller frees a region by closing it. Closing its endpoint closes it too.
 */
public final class MemoryRegion implements AutoCloseable {
  private static final VarHandle LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  final RcConnection connection;
  final Lease lease;
  final RegionSpec spec;
  final ShadowedBytes bytes;
  private final ByteBuffer memory;

  MemoryRegion(RcConnection connection, Lease lease, RegionSpec spec) {
    this.connection = connection;
    this.lease = lease;
    this.spec = spec;
    this.memory = lease.region().memory();
    this.bytes = new ShadowedBytes(memory);
  }

  /** Returns the length in bytes. */
  public int length() {
    return memory.capacity();
  }

  /** Returns what the peer needs in order to reach this region. */
  public RemoteRegion descriptor() {
    return RemoteRegion.of(
        lease.region().address(),
        length(),
        lease.region().remoteKey(),
        spec.access(),
        spec.file() == null ? 0 : RemoteRegion.PERSISTENT);
  }

  /**
   * Reads a word in one piece, as atomic operations see it, in this machine's byte order.
   *
   * @throws IllegalArgumentException if the offset is not a multiple of 8
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public long getLong(int offset) {
    checkAligned(offset);
    acquire();
    try {
      if (bytes.isShadowed(offset, Long.BYTES)) {
        ByteBuffer word = word();
        bytes.get(offset, word);
        return word.getLong(0);
      }
      return (long) LONG.getVolatile(memory, offset);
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
  public MemoryRegion putLong(int offset, long value) {
    checkAligned(offset);
    acquire();
    try {
      if (bytes.isShadowed(offset, Long.BYTES)) {
        bytes.put(offset, word().putLong(0, value));
      } else {
        LONG.setVolatile(memory, offset, value);
      }
    } finally {
      lease.release();
    }
    return this;
  }

  private static ByteBuffer word() {
    return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.nativeOrder());
  }

  private static void checkAligned(int offset) {
    if (offset % Long.BYTES != 0) {
      throw new IllegalArgumentException("A word's offset must be a multiple of 8, not " + offset);
    }
  }

  /**
   * Copies {@code source} to {@code offset}, and returns this region.
   *
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public MemoryRegion put(int offset, byte[] source) {
    return put(offset, ByteBuffer.wrap(source));
  }

  /**
   * Copies the remaining bytes of {@code source} to {@code offset}, advances {@code source}, and
   * returns this region.
   *
   * @throws IndexOutOfBoundsException if the bytes do not all lie in the region
   * @throws IllegalStateException if the region or its endpoint is closed
   */
  public MemoryRegion put(int offset, ByteBuffer source) {
    acquire();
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
  public byte[] get(int offset, int length) {
    Objects.checkFromIndexSize(offset, length, length());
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
  public void get(int offset, ByteBuffer target) {
    acquire();
    try {
      bytes.get(offset, target);
    } finally {
      lease.release();
    }
    target.position(target.limit());
  }

  void acquire() {
    if (!lease.acquire()) {
      throw new IllegalStateException("The region, or its endpoint, is closed");
    }
  }

  /**
   * Allows no further use, and frees the memory once unfinished work on it has ended. It does not
   * block, and a second call does nothing.
   */
  @Override
  public void close() {
    lease.close();
  }
}
