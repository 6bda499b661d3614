package io.reactorrdma.endpoint.internal;

import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.Work;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Bytes of a region that a request names. Immutable. */
public record LocalRange(RegionMemory region, long offset, int length) {
  /** Returns the first {@code length} bytes of the ranges, as ranges none of which is empty. */
  public static List<LocalRange> first(List<LocalRange> ranges, int length) {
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
  public static void gather(List<LocalRange> ranges, ByteBuffer target) {
    int at = 0;
    for (LocalRange range : ranges) {
      range.region.bytes.get(range.offset, target.slice(at, range.length));
      at += range.length;
    }
  }

  /** Fills the ranges, as their user sees them, from the start of {@code source}. */
  public static void scatter(ByteBuffer source, List<LocalRange> ranges) {
    int at = 0;
    for (LocalRange range : ranges) {
      range.region.bytes.put(range.offset, source.slice(at, range.length));
      at += range.length;
    }
  }

  /** Returns whether any of the bytes has a {@linkplain ShadowedBytes shadow}. */
  public static boolean anyShadowed(List<LocalRange> ranges) {
    for (int i = 0; i < ranges.size(); i++) {
      LocalRange range = ranges.get(i);
      if (range.region.bytes.isShadowed(range.offset, range.length)) {
        return true;
      }
    }
    return false;
  }

  /** Names one range or more, of {@code length} bytes in all, in work for the device. */
  public static void putIn(Work work, List<LocalRange> ranges, int length) {
    if (ranges.size() == 1 || length == 0) {
      work.local(ranges.get(0).region.lease.region(), ranges.get(0).offset, length);
    } else {
      // To some devices an empty buffer means one of 2 GiB, so those are left out.
      work.local(first(ranges, length).stream().map(LocalRange::piece).toList());
    }
  }

  public boolean overlaps(List<LocalRange> others) {
    for (LocalRange other : others) {
      if (other.region == region
          && Math.max(offset, other.offset)
              < Math.min(offset + length, other.offset + other.length)) {
        return true;
      }
    }
    return false;
  }

  private Piece piece() {
    return new Piece(region.lease.region(), offset, length);
  }
}
