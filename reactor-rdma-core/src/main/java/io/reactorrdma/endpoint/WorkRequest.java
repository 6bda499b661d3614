package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.endpoint.internal.memory.Lease;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.Opcode;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Something for the device to do. Immutable, so one request may be posted many times.
 *
 * <p>Each factory checks bounds, alignment and rights, and throws {@link IndexOutOfBoundsException}
 * or {@link IllegalArgumentException}: a request that the peer's device refused would end the
 * connection.
 */
public final class WorkRequest {
  /** Null for a receive. */
  final @Nullable Opcode opcode;

  /** Null if the request needs only memory of the endpoint's own. */
  final @Nullable MemoryRegion local;

  // Written only by the factories, before the request is returned.
  long remoteAddress;
  int remoteKey;
  int immediate;
  long operand;
  long swap;
  @Nullable MemoryWindow window;

  private final int offset;
  private final int length;

  private WorkRequest(
      @Nullable Opcode opcode, @Nullable MemoryRegion local, int offset, int length) {
    if (local != null) {
      Objects.checkFromIndexSize(offset, length, local.length());
    }
    this.opcode = opcode;
    this.local = local;
    this.offset = offset;
    this.length = length;
  }

  /** Sends the bytes as one message, which one of the peer's receives takes. */
  public static WorkRequest send(MemoryRegion region, int offset, int length) {
    return new WorkRequest(Opcode.SEND, requireNonNull(region), offset, length);
  }

  /** Sends the bytes, and a number that the peer finds in its completion. */
  public static WorkRequest sendWithImmediate(
      MemoryRegion region, int offset, int length, int immediate) {
    return new WorkRequest(Opcode.SEND_WITH_IMMEDIATE, requireNonNull(region), offset, length)
        .with(immediate);
  }

  /**
   * Sends the bytes, and gives up the peer's window: its key stops working as they arrive.
   *
   * @throws IllegalArgumentException if {@code window} describes a whole region
   */
  public static WorkRequest sendWithInvalidate(
      MemoryRegion region, int offset, int length, RemoteRegion window) {
    if (!window.isWindow()) {
      throw new IllegalArgumentException(
          "Only a memory window can be invalidated, and " + window + " is a whole region");
    }
    return new WorkRequest(Opcode.SEND_WITH_INVALIDATE, requireNonNull(region), offset, length)
        .with(window.key());
  }

  /**
   * Takes one message of up to {@code length} bytes, or one write with an immediate. A longer
   * message ends the connection. The region needs {@link Access#LOCAL_WRITE}.
   */
  public static WorkRequest receive(MemoryRegion region, int offset, int length) {
    return new WorkRequest(null, writable(region, "receive"), offset, length);
  }

  /**
   * Copies bytes from the peer's memory, without the peer's program taking part. The local region
   * needs {@link Access#LOCAL_WRITE}, and the remote one {@link Access#REMOTE_READ}.
   */
  public static WorkRequest read(
      MemoryRegion region, int offset, int length, RemoteRegion from, long fromOffset) {
    return new WorkRequest(Opcode.READ, writable(region, "read"), offset, length)
        .at(from, fromOffset, Access.REMOTE_READ);
  }

  /**
   * Copies bytes to the peer's memory, without the peer's program taking part. The remote region
   * needs {@link Access#REMOTE_WRITE}.
   */
  public static WorkRequest write(
      MemoryRegion region, int offset, int length, RemoteRegion to, long toOffset) {
    return new WorkRequest(Opcode.WRITE, requireNonNull(region), offset, length)
        .at(to, toOffset, Access.REMOTE_WRITE);
  }

  /** Writes, and then completes one of the peer's receives with the number. */
  public static WorkRequest writeWithImmediate(
      MemoryRegion region, int offset, int length, RemoteRegion to, long toOffset, int immediate) {
    return new WorkRequest(Opcode.WRITE_WITH_IMMEDIATE, requireNonNull(region), offset, length)
        .at(to, toOffset, Access.REMOTE_WRITE)
        .with(immediate);
  }

  /** Writes one aligned word in one piece, after all earlier requests, flushes included. */
  public static WorkRequest atomicWrite(RemoteRegion to, long toOffset, long value) {
    return onWord(Opcode.ATOMIC_WRITE, to, toOffset, Access.REMOTE_WRITE, value, 0);
  }

  /**
   * Replaces an aligned word if it holds {@code expected}. See {@link Completion#previousValue}.
   */
  public static WorkRequest compareAndSwap(
      RemoteRegion at, long offset, long expected, long update) {
    return onWord(Opcode.COMPARE_AND_SWAP, at, offset, Access.REMOTE_ATOMIC, expected, update);
  }

  /** Adds to an aligned word. See {@link Completion#previousValue}. */
  public static WorkRequest fetchAndAdd(RemoteRegion at, long offset, long addend) {
    return onWord(Opcode.FETCH_AND_ADD, at, offset, Access.REMOTE_ATOMIC, addend, 0);
  }

  /**
   * Completes when all earlier writes to the region are visible to the peer's processors. It is a
   * read of one byte, so the region must allow {@link Access#REMOTE_READ}.
   */
  public static WorkRequest flushToVisibility(RemoteRegion region) {
    return new WorkRequest(Opcode.READ, null, 0, 1).at(region, 0, Access.REMOTE_READ);
  }

  /**
   * Like {@link #flushToVisibility}, for a region whose owner declares that this makes it durable.
   */
  public static WorkRequest flushToPersistence(RemoteRegion region) {
    if (!region.isPersistent()) {
      throw new IllegalArgumentException(
          "The peer does not declare %s persistent, so no flush can make it durable. Use flushToVisibility, or have the peer register with RegionSpec.persistentIn"
              .formatted(region));
    }
    return flushToVisibility(region);
  }

  /** An empty write, which needs no key and none of the peer's receives. */
  static WorkRequest probe() {
    return new WorkRequest(Opcode.WRITE, null, 0, 0);
  }

  /** A receive into whichever buffer of the endpoint's {@link ReceiveRing} is free. */
  static WorkRequest receiveInRing(int length) {
    return new WorkRequest(null, null, 0, length);
  }

  static WorkRequest bind(MemoryWindow window, MemoryRegion region, int offset, int length) {
    WorkRequest request = new WorkRequest(Opcode.BIND_WINDOW, region, offset, length);
    request.window = window;
    return request;
  }

  private static WorkRequest onWord(
      Opcode opcode, RemoteRegion at, long offset, Access right, long operand, long swap) {
    WorkRequest request = new WorkRequest(opcode, null, 0, Long.BYTES).at(at, offset, right);
    if (request.remoteAddress % Long.BYTES != 0) {
      throw new IllegalArgumentException(
          "An atomic operation needs an address that is a multiple of 8, and offset %d of %s is not"
              .formatted(offset, at));
    }
    request.operand = operand;
    request.swap = swap;
    return request;
  }

  private static MemoryRegion writable(MemoryRegion region, String what) {
    if (!region.spec.access().contains(Access.LOCAL_WRITE)) {
      throw new IllegalArgumentException(
          "A " + what + " needs a region registered with LOCAL_WRITE");
    }
    return region;
  }

  private WorkRequest at(RemoteRegion remote, long remoteOffset, Access right) {
    Objects.checkFromIndexSize(remoteOffset, length, remote.length());
    if (!remote.allows(right)) {
      throw new IllegalArgumentException("The peer has not granted " + right + " on " + remote);
    }
    remoteAddress = remote.address() + remoteOffset;
    remoteKey = remote.key();
    return this;
  }

  private WorkRequest with(int immediate) {
    this.immediate = immediate;
    return this;
  }

  boolean isReceive() {
    return opcode == null;
  }

  /** Returns the lease on the caller's memory that the request needs, if it needs any. */
  @Nullable Lease lease() {
    return window != null ? window.lease : local != null ? local.lease : null;
  }

  /** Returns what the device must have for this, or null if every device can do it. */
  @Nullable DeviceFeature neededFeature() {
    if (opcode == null) {
      return null;
    }
    return switch (opcode) {
      case SEND, WRITE, ATOMIC_WRITE -> null;
      case SEND_WITH_IMMEDIATE -> DeviceFeature.SEND_WITH_IMMEDIATE;
      case WRITE_WITH_IMMEDIATE -> DeviceFeature.WRITE_WITH_IMMEDIATE;
      case SEND_WITH_INVALIDATE -> DeviceFeature.SEND_WITH_INVALIDATE;
      case COMPARE_AND_SWAP, FETCH_AND_ADD -> DeviceFeature.ATOMICS;
      case BIND_WINDOW -> DeviceFeature.WINDOWS;
      case READ ->
          local == null || local.spec.access().contains(Access.REMOTE_WRITE)
              ? null
              : DeviceFeature.READ_WITH_LOCAL_RIGHTS;
    };
  }

  boolean returnsValue() {
    return opcode == Opcode.COMPARE_AND_SWAP || opcode == Opcode.FETCH_AND_ADD;
  }

  /**
   * Returns the local region.
   *
   * @throws IllegalStateException for an atomic operation or a flush, which has none
   */
  public MemoryRegion region() {
    if (local == null) {
      throw new IllegalStateException("A " + this + " uses no local region");
    }
    return local;
  }

  /** Returns where the bytes start in the local region. */
  public int offset() {
    return offset;
  }

  /** Returns how many bytes the request moves, or for a receive how many it has room for. */
  public int length() {
    return length;
  }

  @Override
  public String toString() {
    if (opcode == Opcode.READ && local == null) {
      return "flush";
    }
    String name =
        opcode == null ? "receive" : opcode.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return name + " of " + length + " bytes";
  }
}
