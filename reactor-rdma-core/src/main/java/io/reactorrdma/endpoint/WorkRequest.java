package io.reactorrdma.endpoint;

import io.reactorrdma.endpoint.internal.LocalRange;
import io.reactorrdma.endpoint.internal.MessageBuffers;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Segments;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Something for the device to do. Immutable, so one request may be posted many times, unless it
 * invalidates a window.
 *
 * <p>Each factory checks bounds, alignment and rights, and throws {@link IndexOutOfBoundsException}
 * or {@link IllegalArgumentException}: a request that the peer's device refused would end the
 * connection.
 */
public final class WorkRequest {
  /** The most local ranges that one request may name. */
  static final int MOST_RANGES = 8;

  /** Null for a receive. */
  final @Nullable Opcode opcode;

  /** Empty if the request needs only memory of the endpoint's own. */
  final List<LocalRange> ranges;

  // Written only by the factories, before the request is returned.
  long remoteAddress;
  int remoteKey;
  int immediate;
  long operand;
  long swap;
  @Nullable MemoryWindow window;
  @Nullable RemoteRegion invalidates;

  private @Nullable RemoteRegion remote;
  private @Nullable MemoryRegion firstRegion;

  private final int length;

  private WorkRequest(@Nullable Opcode opcode, List<LocalRange> ranges, long length) {
    if (length > Segments.LONGEST_RANGE) {
      throw new IllegalArgumentException(
          "One request moves at most 1 GiB, not %d bytes. RdmaEndpoint.readRange and writeRange move more"
              .formatted(length));
    }
    this.opcode = opcode;
    this.ranges = ranges;
    this.length = (int) length;
  }

  private WorkRequest(@Nullable Opcode opcode, MemoryRegion region, long offset, int length) {
    this(opcode, List.of(range(region, offset, length)), length);
    firstRegion = region;
  }

  private static LocalRange range(MemoryRegion region, long offset, int length) {
    Objects.checkFromIndexSize(offset, length, region.size());
    return new LocalRange(region.memory, offset, length);
  }

  /** Sends the bytes as one message, which one of the peer's receives takes. */
  public static WorkRequest send(MemoryRegion region, long offset, int length) {
    return new WorkRequest(Opcode.SEND, region, offset, length);
  }

  /** Sends the bytes, and a number that the peer finds in its completion. */
  public static WorkRequest sendWithImmediate(
      MemoryRegion region, long offset, int length, int immediate) {
    return new WorkRequest(Opcode.SEND_WITH_IMMEDIATE, region, offset, length).with(immediate);
  }

  /**
   * Sends the bytes, and gives up the peer's window: its key stops working as they arrive.
   *
   * <p>A descriptor does this once. A second such send fails with an {@link IllegalStateException}.
   * Nothing is posted then, and the connection goes on.
   *
   * @throws IllegalArgumentException if {@code window} describes a whole region
   */
  public static WorkRequest sendWithInvalidate(
      MemoryRegion region, long offset, int length, RemoteRegion window) {
    if (!window.isWindow()) {
      throw new IllegalArgumentException(
          "Only a memory window can be invalidated, and " + window + " is a whole region");
    }
    WorkRequest request = new WorkRequest(Opcode.SEND_WITH_INVALIDATE, region, offset, length);
    request.invalidates = window;
    return request.with(window.key());
  }

  /**
   * Takes one message of up to {@code length} bytes, or one write with an immediate. A longer
   * message ends the connection. The region needs {@link Access#LOCAL_WRITE}.
   */
  public static WorkRequest receive(MemoryRegion region, long offset, int length) {
    return new WorkRequest(null, writable(region, "receive"), offset, length);
  }

  /**
   * Copies bytes from the peer's memory, without the peer's program taking part. The local region
   * needs {@link Access#LOCAL_WRITE}, and the remote one {@link Access#REMOTE_READ}.
   */
  public static WorkRequest read(
      MemoryRegion region, long offset, int length, RemoteRegion from, long fromOffset) {
    return new WorkRequest(Opcode.READ, writable(region, "read"), offset, length)
        .at(from, fromOffset, Access.REMOTE_READ);
  }

  /**
   * Copies bytes to the peer's memory, without the peer's program taking part. The remote region
   * needs {@link Access#REMOTE_WRITE}.
   */
  public static WorkRequest write(
      MemoryRegion region, long offset, int length, RemoteRegion to, long toOffset) {
    return new WorkRequest(Opcode.WRITE, region, offset, length)
        .at(to, toOffset, Access.REMOTE_WRITE);
  }

  /** Writes, and then completes one of the peer's receives with the number. */
  public static WorkRequest writeWithImmediate(
      MemoryRegion region, long offset, int length, RemoteRegion to, long toOffset, int immediate) {
    return new WorkRequest(Opcode.WRITE_WITH_IMMEDIATE, region, offset, length)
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
    return new WorkRequest(Opcode.READ, List.of(), 1).at(region, 0, Access.REMOTE_READ);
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

  /**
   * Returns a request like this one whose local bytes go on in another range, of the same region or
   * of another. A send or a write gathers its ranges in order, and a receive or a read fills them
   * in order. The peer sees one message, or one range of its memory.
   *
   * <p>A device may allow fewer than eight ranges, and some allow one in a read. A request with too
   * many for its device fails with an {@link io.reactorrdma.verbs.RdmaException} that names the
   * limit. Nothing is posted then, and the connection goes on.
   *
   * @throws IllegalArgumentException if that makes more than eight ranges or more than 1 GiB, or if
   *     the region lacks a right that this request needs
   * @throws IndexOutOfBoundsException if the range does not lie in its region, or the whole no
   *     longer fits in the peer's
   * @throws IllegalStateException for an atomic operation or a flush, which has no local bytes
   */
  public WorkRequest and(MemoryRegion region, long offset, int length) {
    if (ranges.isEmpty()) {
      throw new IllegalStateException("A " + this + " uses no local region, so none can be added");
    }
    if (ranges.size() == MOST_RANGES) {
      throw new IllegalArgumentException(
          "One request names at most " + MOST_RANGES + " ranges. Copy small ones together first");
    }
    if (opcode == null || opcode == Opcode.READ) {
      writable(region, opcode == null ? "receive" : "read");
    }
    List<LocalRange> all = new ArrayList<>(ranges);
    all.add(range(region, offset, length));
    WorkRequest longer =
        new WorkRequest(opcode, List.copyOf(all), (long) this.length + length).with(immediate);
    longer.firstRegion = firstRegion;
    longer.invalidates = invalidates;
    return remote == null
        ? longer
        : longer.at(
            remote,
            remoteAddress - remote.address(),
            opcode == Opcode.READ ? Access.REMOTE_READ : Access.REMOTE_WRITE);
  }

  /** An empty write, which needs no key and none of the peer's receives. */
  static WorkRequest keepalive() {
    return new WorkRequest(Opcode.WRITE, List.of(), 0);
  }

  /** A receive into whichever of the endpoint's {@link MessageBuffers} is free. */
  static WorkRequest receiveMessage(int length) {
    return new WorkRequest(null, List.of(), length);
  }

  static WorkRequest bind(MemoryWindow window, MemoryRegion region, long offset, int length) {
    WorkRequest request = new WorkRequest(Opcode.BIND_WINDOW, region, offset, length);
    request.window = window;
    return request;
  }

  private static WorkRequest onWord(
      Opcode opcode, RemoteRegion at, long offset, Access right, long operand, long swap) {
    WorkRequest request = new WorkRequest(opcode, List.of(), Long.BYTES).at(at, offset, right);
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
    if (!region.memory.access.contains(Access.LOCAL_WRITE)) {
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
    this.remote = remote;
    return this;
  }

  private WorkRequest with(int immediate) {
    this.immediate = immediate;
    return this;
  }

  boolean isReceive() {
    return opcode == null;
  }

  private boolean landsInRemotelyWritableMemory() {
    for (int i = 0; i < ranges.size(); i++) {
      if (!ranges.get(i).region().access.contains(Access.REMOTE_WRITE)) {
        return false;
      }
    }
    return true;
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
      case READ -> landsInRemotelyWritableMemory() ? null : DeviceFeature.READ_WITH_LOCAL_RIGHTS;
    };
  }

  boolean returnsValue() {
    return opcode == Opcode.COMPARE_AND_SWAP || opcode == Opcode.FETCH_AND_ADD;
  }

  /**
   * Returns the local region, or the first of several.
   *
   * @throws IllegalStateException for an atomic operation or a flush, which has none
   */
  public MemoryRegion region() {
    if (firstRegion == null) {
      throw new IllegalStateException("A " + this + " uses no local region");
    }
    return firstRegion;
  }

  /** Returns where the bytes start in the local region. */
  public long offset() {
    return ranges.isEmpty() ? 0 : ranges.get(0).offset();
  }

  /** Returns the same as {@link #offset}. */
  public long longOffset() {
    return offset();
  }

  /** Returns how many bytes the request moves, or for a receive how many it has room for. */
  public int length() {
    return length;
  }

  @Override
  public String toString() {
    if (opcode == Opcode.READ && ranges.isEmpty()) {
      return "flush";
    }
    String name =
        opcode == null ? "receive" : opcode.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return name + " of " + length + " bytes";
  }
}
