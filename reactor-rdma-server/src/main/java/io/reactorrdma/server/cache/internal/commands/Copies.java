package io.reactorrdma.server.cache.internal.commands;

import io.netty.util.concurrent.FastThreadLocal;
import io.reactorrdma.internal.memory.JvmMemory;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.internal.storage.Chunks;
import io.reactorrdma.server.cache.internal.storage.Records;
import io.reactorrdma.server.resp.Request;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Copies keys and values to the heap for one reply. They take more room there, so the replies that
 * are being built, in all threads together, may take only a third of the heap. Owned by the thread
 * that runs the command, which holds the lock of the shard that it copies from.
 */
final class Copies implements AutoCloseable {
  /** A string's object, its array's header and padding, and its place in the reply's lists. */
  private static final int OVERHEAD = 56;

  /** Most replies stay under this, and never touch the shared count. */
  private static final int RESERVE_STEP = 256 * 1024;

  /** Collectors give an array of this size or more whole regions, and waste the rest of them. */
  private static final int LARGE_ARRAY_BYTES = 256 * 1024;

  private static final long MAX_REGION_BYTES = Math.max(2 << 20, JvmMemory.MAX_HEAP_BYTES / 1024);
  private static final int MAX_REUSED_BYTES = 512;
  private static final AtomicLong allReservedBytes = new AtomicLong();

  /** For each length, the string that this thread uses for replies of one short value. */
  private static final FastThreadLocal<RespValue[]> REUSED =
      new FastThreadLocal<>() {
        @Override
        protected RespValue[] initialValue() {
          return new RespValue[MAX_REUSED_BYTES + 1];
        }
      };

  private record Source(Records records, int record) {}

  private @Nullable Map<Source, RespValue> longValues;
  private long bytes;
  private long reservedBytes;

  /**
   * Returns part of a value as the whole reply of an immediate command. Such a reply is encoded
   * before its thread runs another command, so a short one is written over the thread's last, and a
   * GET leaves no garbage for its value. A longer part of a string in a buffer is not copied.
   */
  static RespValue wholeReply(
      Request request, Records records, int record, int position, int length) {
    if (length > MAX_REUSED_BYTES && records.isInBuffer(record)) {
      return request.reply(records.valueBuffer(record).retainedSlice(position, length));
    } else if (length > MAX_REUSED_BYTES) {
      try (Copies copies = new Copies()) {
        return RespValue.bulk(records.read(record, position, copies.allocate(length)));
      }
    }
    RespValue[] reused = REUSED.get();
    if (reused[length] == null) {
      reused[length] = RespValue.bulk(new byte[length]);
    }
    records.read(record, position, reused[length].asBytes());
    return reused[length];
  }

  RespValue key(Records records, int record) {
    return RespValue.bulk(records.readKey(record, allocate(records.keyLength(record))));
  }

  RespValue value(Records records, int record) {
    return RespValue.bulk(records.read(record, 0, allocate(records.valueLength(record))));
  }

  /**
   * As {@link #value}, for a reply that may name a long value many times: it is copied once, or not
   * at all if it is in a buffer.
   */
  RespValue repeatableValue(Request request, Records records, int record) {
    if (records.valueLength(record) <= MAX_REUSED_BYTES) {
      return value(records, record);
    } else if (longValues == null) {
      longValues = new HashMap<>();
    }
    return longValues.computeIfAbsent(
        new Source(records, record),
        source ->
            records.isInBuffer(record)
                ? request.reply(records.valueBuffer(record).retain())
                : value(records, record));
  }

  /** Stops counting a copy that the reply will not hold after all. */
  void discard(RespValue copy) {
    bytes -= sizeOf(copy.asBytes().length);
  }

  @Override
  public void close() {
    if (reservedBytes > 0) {
      allReservedBytes.addAndGet(-reservedBytes);
      reservedBytes = 0;
    }
  }

  private byte[] allocate(int length) {
    bytes += sizeOf(length);
    if (bytes > reservedBytes + RESERVE_STEP) {
      long more = bytes - reservedBytes;
      reservedBytes = bytes;
      long limit = (JvmMemory.MAX_HEAP_BYTES - Chunks.heapBytes()) / 3;
      if (allReservedBytes.addAndGet(more) > limit) {
        throw tooLarge("replies may take " + limit + " bytes of the heap");
      }
    }
    try {
      return new byte[length];
    } catch (OutOfMemoryError e) {
      // The application may have filled the heap. Only this reply need fail.
      throw tooLarge("the heap has no room for " + length + " bytes");
    }
  }

  private static RespException tooLarge(String reason) {
    return new RespException(
        "OOM the reply is too large: "
            + reason
            + "; ask for less at once, with SCAN, HSCAN or GETRANGE, or give the server more heap");
  }

  private static long sizeOf(int length) {
    long waste = length < LARGE_ARRAY_BYTES - OVERHEAD ? 0 : Math.min(length, MAX_REGION_BYTES);
    return OVERHEAD + waste + length;
  }
}
