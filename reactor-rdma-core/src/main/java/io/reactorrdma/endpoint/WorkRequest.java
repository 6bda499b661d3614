package io.reactorrdma.endpoint;

import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.internal.Opcode;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Something for the device to do. Immutable, so one request may be posted many times. */
public final class WorkRequest {
  /** Null for a receive. */
  final @Nullable Opcode opcode;

  private final MemoryRegion region;
  private final int offset;
  private final int length;

  private WorkRequest(@Nullable Opcode opcode, MemoryRegion region, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, region.length());
    this.opcode = opcode;
    this.region = region;
    this.offset = offset;
    this.length = length;
  }

  /** Sends the bytes as one message, which one of the peer's receives takes. */
  public static WorkRequest send(MemoryRegion region, int offset, int length) {
    return new WorkRequest(Opcode.SEND, region, offset, length);
  }

  /** Takes one message of up to {@code length} bytes. A longer one ends the connection. */
  public static WorkRequest receive(MemoryRegion region, int offset, int length) {
    if (!region.access.contains(Access.LOCAL_WRITE)
        && !region.access.contains(Access.REMOTE_WRITE)) {
      throw new IllegalArgumentException("A receive needs a region registered with LOCAL_WRITE");
    }
    return new WorkRequest(null, region, offset, length);
  }

  public MemoryRegion region() {
    return region;
  }

  public int offset() {
    return offset;
  }

  public int length() {
    return length;
  }

  @Override
  public String toString() {
    String name =
        opcode == null ? "receive" : opcode.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return name + " of " + length + " bytes";
  }
}
