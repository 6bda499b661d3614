package io.reactorrdma.endpoint;

import io.reactorrdma.endpoint.internal.Lease;
import io.reactorrdma.endpoint.internal.Link;
import io.reactorrdma.verbs.Access;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Set;

/**
 * Registered memory, outside the heap. Bytes are copied in and out, so that no reference can
 * outlive it. Thread-safe, but it does not order accesses: do not touch bytes that unfinished work
 * names.
 */
public final class MemoryRegion implements AutoCloseable {
  static final int MAX_LENGTH = 1 << 30;

  final Link link;
  final Lease lease;
  final Set<Access> access;
  private final ByteBuffer memory;

  MemoryRegion(Link link, Lease lease, Set<Access> access) {
    this.link = link;
    this.lease = lease;
    this.access = access;
    this.memory = lease.region().memory();
  }

  public int length() {
    return memory.capacity();
  }

  /** Copies {@code source} to {@code offset}. */
  public MemoryRegion put(int offset, byte[] source) {
    return put(offset, ByteBuffer.wrap(source));
  }

  /** Copies the remaining bytes of {@code source} to {@code offset}, and advances it. */
  public MemoryRegion put(int offset, ByteBuffer source) {
    acquire();
    try {
      memory.put(offset, source, source.position(), source.remaining());
    } finally {
      lease.release();
    }
    source.position(source.limit());
    return this;
  }

  /** Returns a copy of some bytes. */
  public byte[] get(int offset, int length) {
    Objects.checkFromIndexSize(offset, length, length());
    byte[] copy = new byte[length];
    get(offset, ByteBuffer.wrap(copy));
    return copy;
  }

  /** Fills what remains of {@code target} with the bytes from {@code offset}, and advances it. */
  public void get(int offset, ByteBuffer target) {
    acquire();
    try {
      target.put(target.position(), memory, offset, target.remaining());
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

  /** Allows no further use, and frees the memory once unfinished work on it has ended. */
  @Override
  public void close() {
    lease.close();
  }
}
