package io.reactorrdma.endpoint;

import io.reactorrdma.verbs.internal.Piece;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Bytes of a region that a request names. Immutable. */
record LocalRange(MemoryRegion region, long offset, int length) {
  LocalRange {
    Objects.checkFromIndexSize(offset, length, region.size());
  }

  /** Returns the first {@code length} bytes of the ranges, as ranges none of which is empty. */
  static List<LocalRange> first(List<LocalRange> ranges, int length) {
    List<LocalRange> first = new ArrayList<>(ranges.size());
    int left = length;
    for (LocalRange range : ranges) {
      int count = Math.min(left, range.length);
      if (count > 0) {
        first.add(new LocalRange(range.region, range.offset, count));
      }
      left -= count;
    }
    return first;
  }

  /** Copies the ranges, as their user sees them, to the start of {@code target}. */
  static void gather(List<LocalRange> ranges, ByteBuffer target) {
    int at = 0;
    for (LocalRange range : ranges) {
      range.region.bytes.get(range.offset, target.slice(at, range.length));
      at += range.length;
    }
  }

  /** Fills the ranges, as their user sees them, from the start of {@code source}. */
  static void scatter(ByteBuffer source, List<LocalRange> ranges) {
    int at = 0;
    for (LocalRange range : ranges) {
      range.region.bytes.put(range.offset, source.slice(at, range.length));
      at += range.length;
    }
  }

  boolean overlaps(List<LocalRange> others) {
    for (LocalRange other : others) {
      if (other.region == region
          && Math.max(offset, other.offset)
              < Math.min(offset + length, other.offset + other.length)) {
        return true;
      }
    }
    return false;
  }

  Piece piece() {
    return new Piece(region.lease.region(), offset, length);
  }
}
