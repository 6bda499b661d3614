package io.reactorrdma.cli.perf;

import static io.reactorrdma.cli.options.Usage.require;

import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * What one connection of {@code perf} will do. The client sends it with its connect, and the server
 * answers with its region's descriptor, or for a stream with the port of its echo.
 *
 * <pre>
 * "PRF1" | op u8 | backing u8 | verify u8 | size u32 | depth u32 | align u32 | offset u32
 *        | count u64 | the pattern's name, in 18 bytes
 * </pre>
 *
 * Memory is a row of slots, one for each operation in flight.
 */
record PerfPlan(
    PerfOp op,
    RegionSpec.Backing backing,
    boolean verify,
    long size,
    int depth,
    long align,
    long offset,
    long count,
    PerfPattern pattern) {
  /** The count of a run that ends when the client says so: after sends, by one with immediate. */
  static final long OPEN_ENDED = -1;

  static final int MAX_DEPTH = 256;
  static final long MAX_COUNT = 1L << 40;
  static final String COUNT_RANGE = "--count must be from 1 to 2^40";
  private static final long MAX_MEMORY = 256 << 20;
  private static final int MAGIC = 0x50524631;
  private static final int BYTES = 31 + PerfPattern.MAX_NAME;

  PerfPlan {
    require(size >= 1 && size <= MAX_MEMORY, "--size must be from 1 byte to 256MiB");
    require(depth >= 1 && depth <= MAX_DEPTH, "--depth must be from 1 to " + MAX_DEPTH);
    require(count == OPEN_ENDED || (count >= 1 && count <= MAX_COUNT), COUNT_RANGE);
    require(
        Long.bitCount(align) == 1 && align > 0 && align <= MAX_MEMORY,
        "--align must be a power of two up to 256MiB, such as 64 or 4KiB (4k is 4000)");
    require(offset >= 0 && offset <= MAX_MEMORY, "--offset must be from 0 to 256MiB");
    require(
        stride(size, offset, align) * depth <= MAX_MEMORY,
        "A connection's buffers would pass 256MiB; lower --size, --depth, --offset or --align");
    require(
        op != PerfOp.ATOMIC || (size == Long.BYTES && offset % Long.BYTES == 0),
        "An atomic operation needs a --size of 8, and an --offset that is a multiple of 8");
    require(
        op != PerfOp.STREAM || (backing == RegionSpec.Backing.PINNED && align == 1 && offset == 0),
        "A stream owns its memory; drop --align, --offset, --huge and --odp");
  }

  private static long stride(long size, long offset, long align) {
    return (size + offset + align - 1) / align * align;
  }

  long mostOperations() {
    return count == OPEN_ENDED ? MAX_COUNT : count;
  }

  int stride() {
    return (int) stride(size, offset, align);
  }

  int length() {
    return (int) size;
  }

  /** Returns where the bytes of a slot begin. */
  int at(long slot) {
    return Math.toIntExact(slot * stride() + offset);
  }

  RegionSpec region(int slots, Access... access) {
    RegionSpec spec = RegionSpec.of((long) slots * stride(), access).alignedTo((int) align);
    return switch (backing) {
      case HUGE_PAGES -> spec.onHugePages();
      case ON_DEMAND -> spec.onDemand();
      case PINNED, PERSISTENT -> spec;
    };
  }

  byte[] toBytes() {
    byte[] bytes = new byte[BYTES];
    ByteBuffer.wrap(bytes)
        .putInt(MAGIC)
        .put(code(op))
        .put(code(backing))
        .put((byte) (verify ? 1 : 0))
        .putInt((int) size)
        .putInt(depth)
        .putInt((int) align)
        .putInt((int) offset)
        // Only the server of sends counts, so any release can serve the other open-ended plans.
        .putLong(op.isSend() ? count : mostOperations())
        .put(pattern.name().getBytes(StandardCharsets.US_ASCII));
    return bytes;
  }

  private static byte code(PerfOp op) {
    return (byte) List.of(PerfOp.values()).indexOf(op);
  }

  private static byte code(RegionSpec.Backing backing) {
    return (byte) List.of(RegionSpec.Backing.values()).indexOf(backing);
  }

  static PerfPlan fromBytes(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    require(
        bytes.length >= BYTES && in.getInt() == MAGIC,
        "This is a perf server; connect with 'reactor-rdma perf client' of the same version");
    String pattern =
        new String(
            bytes, BYTES - PerfPattern.MAX_NAME, PerfPattern.MAX_NAME, StandardCharsets.US_ASCII);
    return new PerfPlan(
        pick(PerfOp.values(), in.get()),
        pick(RegionSpec.Backing.values(), in.get()),
        in.get() != 0,
        in.getInt(),
        in.getInt(),
        in.getInt(),
        in.getInt(),
        in.getLong(),
        new PerfPattern(pattern.trim()));
  }

  private static <T> T pick(T[] values, int code) {
    require(code >= 0 && code < values.length, "The plan is of another version of perf");
    return values[code];
  }
}
