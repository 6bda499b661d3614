package io.reactorrdma.endpoint;

import io.reactorrdma.verbs.Access;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * The descriptor of a peer's region or window: what is needed to reach it. Its key works only on
 * the connection whose endpoint made it, unless that endpoint {@linkplain
 * RdmaEndpoints#shareRegistrations shares registrations}. Immutable, except that a window's
 * descriptor remembers whether it has been {@linkplain WorkRequest#sendWithInvalidate invalidated}.
 *
 * <p>As bytes, big-endian:
 *
 * <pre>
 * format u8 (1) | flags u8 | zero u16 | key u32 | address u64 | length u64
 * flags: 1 read, 2 write, 4 atomic, 8 persistent, 16 window
 * </pre>
 */
public final class RemoteRegion implements Serializable {
  /** The length of {@link #toBytes()}: two descriptors fit in a connect's private data. */
  public static final int BYTES = 24;

  static final int PERSISTENT = 8;
  static final int WINDOW = 16;

  private static final long serialVersionUID = 1L;
  private static final int FORMAT = 1;
  private static final AtomicIntegerFieldUpdater<RemoteRegion> INVALIDATED =
      AtomicIntegerFieldUpdater.newUpdater(RemoteRegion.class, "invalidated");

  private final long address;
  private final long length;
  private final int key;
  private final int flags;

  /** Kept here and not by key, because a card soon gives a closed window's key to a new one. */
  @SuppressWarnings("UnusedVariable") // INVALIDATED reads it.
  private transient volatile int invalidated;

  private RemoteRegion(long address, long length, int key, int flags) {
    if (length < 0) {
      throw new IllegalArgumentException("A region's length cannot be " + length);
    }
    this.address = address;
    this.length = length;
    this.key = key;
    this.flags = flags;
  }

  /**
   * Describes memory that a peer has announced in a format of its own.
   *
   * @throws IllegalArgumentException if the length is negative
   */
  public static RemoteRegion of(long address, long length, int key, Access... access) {
    return of(address, length, key, Arrays.asList(access), 0);
  }

  static RemoteRegion of(long address, long length, int key, Collection<Access> access, int flags) {
    for (Access right : access) {
      flags |= flag(right);
    }
    return new RemoteRegion(address, length, key, flags);
  }

  private static int flag(Access right) {
    return switch (right) {
      case REMOTE_READ -> 1;
      case REMOTE_WRITE -> 2;
      case REMOTE_ATOMIC -> 4;
      case LOCAL_WRITE, WINDOWS -> 0;
    };
  }

  /**
   * Reads a descriptor from the start of {@code bytes}, and ignores what follows it.
   *
   * @throws IllegalArgumentException if the bytes do not start with what {@link #toBytes()} makes
   */
  public static RemoteRegion fromBytes(byte[] bytes) {
    if (bytes.length < BYTES || bytes[0] != FORMAT) {
      throw new IllegalArgumentException(
          "These %d bytes are not a region's descriptor. Did the peer send RemoteRegion.toBytes()?"
              .formatted(bytes.length));
    }
    ByteBuffer in = ByteBuffer.wrap(bytes);
    return new RemoteRegion(in.getLong(8), in.getLong(16), in.getInt(4), in.get(1));
  }

  /**
   * Returns {@link #BYTES} bytes to send to the peer, which reads them with {@link #fromBytes}.
   * They hold the key.
   */
  public byte[] toBytes() {
    byte[] bytes = new byte[BYTES];
    ByteBuffer.wrap(bytes)
        .put((byte) FORMAT)
        .put((byte) flags)
        .putShort((short) 0)
        .putInt(key)
        .putLong(address)
        .putLong(length);
    return bytes;
  }

  /** Returns the address of the first byte, as the owner's device knows it. */
  public long address() {
    return address;
  }

  /** Returns the length in bytes. */
  public long length() {
    return length;
  }

  /** Returns the remote key (rkey), which grants the access. Keep it out of logs. */
  public int key() {
    return key;
  }

  /** Returns whether the owner grants this remote right. */
  public boolean allows(Access right) {
    return (flags & flag(right)) != 0;
  }

  /** Returns whether the owner declares that flushed writes are durable. */
  public boolean isPersistent() {
    return (flags & PERSISTENT) != 0;
  }

  /** Returns whether this is a memory window, which a send can invalidate. */
  public boolean isWindow() {
    return (flags & WINDOW) != 0;
  }

  /** Notes that a send is about to invalidate this window, and returns whether it is the first. */
  boolean invalidate() {
    return INVALIDATED.compareAndSet(this, 0, 1);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RemoteRegion that && Arrays.equals(toBytes(), that.toBytes());
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(toBytes());
  }

  /** Leaves the key out, as it is a secret. */
  @Override
  public String toString() {
    return "RemoteRegion[%d bytes at 0x%x]".formatted(length, address);
  }
}
