package io.reactorrdma.cli.perf;

import static io.reactorrdma.cli.common.Usage.require;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.RegionSpec.Backing;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * What one connection of {@code perf} will do. The client sends it with its connect, and the server
 * answers with its region's descriptor, or for a stream with the port of its echo.
 *
 * <pre>
 * "PRF2" | op u8 | backing u8 | verify u8 | size u32 | depth u32 | align u32 | offset u32
 *        | the pattern's name, in 18 bytes
 * </pre>
 *
 * Memory is a row of slots, one for each operation in flight. The client alone knows how long it
 * will run, and ends its sends with one that has an immediate.
 */
record PerfPlan(
    PerfOp op,
    Backing backing,
    boolean verify,
    long size,
    int depth,
    long align,
    long offset,
    PerfPattern pattern) {
  static final int MAX_DEPTH = 256;
  private static final long MAX_MEMORY = 256 << 20;
  private static final int MAGIC = 0x50524632;
  private static final int BYTES = 23 + PerfPattern.MAX_NAME;

  PerfPlan {
    require(size >= 1 && size <= MAX_MEMORY, "--size must be from 1 byte to 256MiB");
    require(depth >= 1 && depth <= MAX_DEPTH, "--depth must be from 1 to " + MAX_DEPTH);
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
        op != PerfOp.STREAM || (backing == Backing.PINNED && align == 1 && offset == 0),
        "A stream owns its memory; drop --align, --offset, --huge and --odp");
  }

  private static long stride(long size, long offset, long align) {
    return (size + offset + align - 1) / align * align;
  }

  /** Has room to spare, so that the client's requests are never held back when submitted. */
  int queueDepth() {
    return 2 * depth + 2;
  }

  int stride() {
    return (int) stride(size, offset, align);
  }

  int length() {
    return (int) size;
  }

  /** Returns where the bytes of a slot begin. */
  int at(int slot) {
    return Math.toIntExact((long) slot * stride() + offset);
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
        .put(pattern.name().getBytes(US_ASCII));
    return bytes;
  }

  private static byte code(Enum<?> value) {
    return (byte) List.of(value.getDeclaringClass().getEnumConstants()).indexOf(value);
  }

  static PerfPlan fromBytes(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    require(
        bytes.length >= BYTES && in.getInt() == MAGIC,
        "This is a perf server; connect with 'reactor-rdma perf client' of the same version");
    String pattern =
        new String(bytes, BYTES - PerfPattern.MAX_NAME, PerfPattern.MAX_NAME, US_ASCII);
    return new PerfPlan(
        pick(PerfOp.values(), in.get()),
        pick(Backing.values(), in.get()),
        in.get() != 0,
        in.getInt(),
        in.getInt(),
        in.getInt(),
        in.getInt(),
        new PerfPattern(pattern.trim()));
  }

  private static <T> T pick(T[] values, int code) {
    require(code >= 0 && code < values.length, "The plan is of another version of perf");
    return values[code];
  }
}
