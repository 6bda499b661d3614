package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.ReferenceCounted;
import io.reactorrdma.connection.internal.pool.BufferPool;
import io.reactorrdma.connection.internal.pool.Span;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.Region;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One send on a rail, and the memory that it holds until the device has finished with it. Bytes
 * that the device can read stay where they are; the rest are staged in one block. Owned by the
 * loop.
 */
final class Outgoing {
  /**
   * What messages are made to fit.
   *
   * @param readsAnyMemory whether the queue pair needs no region to send from
   */
  record Limits(int bytes, int pieces, boolean readsAnyMemory) {}

  final List<Piece> pieces = new ArrayList<>(2);

  final Sent message;

  private final List<ReferenceCounted> held = new ArrayList<>(2);
  private @Nullable Span staging;
  private boolean endsInStaging;
  private int stagedBytes;
  private int length;

  Outgoing(Sent message) {
    this.message = message;
  }

  int length() {
    return length;
  }

  int stagedBytes() {
    return stagedBytes;
  }

  /**
   * Takes what fits from the front of the run. It stays empty if the first bytes cannot be staged.
   *
   * @param taken gets each part, with its buffer retained
   */
  void fill(
      Run run, Limits limits, BufferPool pool, boolean mayStage, @Nullable List<Run.Part> taken) {
    while (length < limits.bytes() && run.bytes() > 0) {
      Run.Part part = run.peek(limits.bytes() - length);
      Span span = limits.readsAnyMemory() ? null : Span.behind(part.buffer());
      Region region = span == null ? null : pool.regionOf(span);
      boolean readable = region != null || limits.readsAnyMemory();
      boolean large = part.length() >= limits.bytes() / 8;
      int free = limits.pieces() - pieces.size();
      // Where the last piece would end a short message, staging can gather many small parts.
      boolean worthLastPiece =
          large || length + part.length() >= limits.bytes() / 2 || part.length() == run.bytes();
      if (readable && (free > 1 || (free == 1 && worthLastPiece))) {
        name(part, span, region);
      } else if (free == 0 && (!endsInStaging || (readable && large))) {
        return;
      } else if (!mayStage || !stage(part, pool)) {
        return;
      }
      if (taken != null) {
        part.buffer().retain();
        taken.add(part);
      }
      length += part.length();
      run.skip(part.length());
    }
  }

  /** Copies a run that fits one block. It stays empty if there is no block. */
  void stageAll(Run run, BufferPool pool) {
    for (Run.Part part; (part = run.poll()) != null && stage(part, pool); ) {
      length += part.length();
    }
  }

  private void name(Run.Part part, @Nullable Span span, @Nullable Region region) {
    ByteBuf buffer = part.buffer();
    held.add(buffer.retain());
    if (span != null) {
      held.add(span.retain());
    }
    int offset = span == null ? 0 : span.offsetOf(buffer, part.index());
    pieces.add(new Piece(region, offset, part.length(), buffer, part.index()));
    endsInStaging = false;
  }

  private boolean stage(Run.Part part, BufferPool pool) {
    if (staging == null) {
      staging = pool.takeBlock();
      if (staging == null) {
        return false;
      }
      held.add(staging);
    }
    part.buffer().getBytes(part.index(), staging.memory.slice(stagedBytes, part.length()));
    int before = endsInStaging ? pieces.remove(pieces.size() - 1).length() : 0;
    pieces.add(
        new Piece(
            requireNonNull(pool.regionOf(staging)),
            (long) staging.offset + stagedBytes - before,
            before + part.length()));
    stagedBytes += part.length();
    endsInStaging = true;
    return true;
  }

  /** Any thread, once. */
  void release() {
    held.forEach(ReferenceCountUtil::safeRelease);
  }
}
