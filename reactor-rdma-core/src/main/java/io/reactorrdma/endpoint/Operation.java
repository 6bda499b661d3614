package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.endpoint.internal.LocalRange;
import io.reactorrdma.endpoint.internal.Staging;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Opcode;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A work request on its way. It holds a lease on its memory until it is released. Owned by the
 * endpoint's loop.
 */
final class Operation {
  private static final byte[] NO_BYTES = {};

  final WorkStream<?> stream;
  final WorkRequest request;
  CompletionStatus status = CompletionStatus.FLUSHED;
  int length;
  Opcode arrival = Opcode.SEND;
  long value;
  int tag;

  /** For a request with no local region: the offset of its word. */
  int word;

  @Nullable Staging staging;

  /** For a receive: whether its completion is due to be reported. */
  boolean arrived;

  /** For a receive: whether it is posted on behalf of no particular subscriber. */
  boolean abandoned;

  /** For an abandoned receive: a bit for each of its ranges that it has given a shadow. */
  private int shadowed;

  Operation(WorkStream<?> stream, WorkRequest request) {
    this.stream = stream;
    this.request = request;
    this.length = request.length();
  }

  /** Takes the leases on the request's memory: all of them or, if it returns false, none. */
  boolean acquire() {
    for (int i = 0; i < request.ranges.size(); i++) {
      if (!lease(i).acquire()) {
        releaseLeases(i);
        return false;
      }
    }
    return true;
  }

  private Lease lease(int range) {
    return request.window != null ? request.window.lease : request.ranges.get(range).region().lease;
  }

  private void releaseLeases(int count) {
    for (int i = 0; i < count; i++) {
      lease(i).release();
    }
  }

  /** Returns a second operation for the same request, with leases of its own. */
  Operation duplicate() {
    for (int i = 0; i < request.ranges.size(); i++) {
      lease(i).retain();
    }
    return new Operation(stream, request);
  }

  Completion completion() {
    return new Completion(request, length, arrival, value);
  }

  /** Notes how a receive has ended. */
  void received(CompletionStatus status, Opcode arrival, int length, long value) {
    this.status = status;
    this.arrival = arrival;
    this.length = length;
    this.value = value;
  }

  /** Returns whether its message is where another receive wants it, as after a plain retry. */
  boolean hasLandedIn(WorkRequest other) {
    if (other.ranges.isEmpty() || staging != null || other.length() < length) {
      return false;
    }
    List<LocalRange> wanted = LocalRange.first(other.ranges, length);
    return wanted.equals(LocalRange.first(request.ranges, length))
        && !LocalRange.anyShadowed(wanted);
  }

  /** Returns what the device has put in this receive's buffers, whatever shadows they have. */
  ReceivedMessage copyOut() {
    byte[] bytes = arrival == Opcode.WRITE_WITH_IMMEDIATE ? NO_BYTES : new byte[length];
    ByteBuffer target = ByteBuffer.wrap(bytes);
    if (staging != null) {
      staging.region().bytes().get(staging.offset(), target, 0, bytes.length);
    } else {
      int at = 0;
      for (LocalRange range : LocalRange.first(request.ranges, bytes.length)) {
        range.region().lease.region().bytes().get(range.offset(), target, at, range.length());
        at += range.length();
      }
    }
    return new ReceivedMessage(bytes, length, arrival, (int) value);
  }

  /** Keeps this abandoned receive's message from overwriting the bytes that another one needs. */
  void shadow(List<LocalRange> needed) throws RdmaException {
    for (int i = 0; i < request.ranges.size(); i++) {
      LocalRange range = request.ranges.get(i);
      if ((shadowed & (1 << i)) == 0
          && range.overlaps(needed)
          && range.region().bytes.shadow(range.offset(), range.length())) {
        shadowed |= 1 << i;
      }
    }
  }

  /** Gives up its shadows and its memory, which the device has finished with. */
  void release() {
    for (; shadowed != 0; shadowed &= shadowed - 1) {
      LocalRange range = request.ranges.get(Integer.numberOfTrailingZeros(shadowed));
      range.region().bytes.unshadow(range.offset());
    }
    releaseLeases(request.ranges.size());
    if (staging != null) {
      staging.free().run();
    }
  }

  /** Releases an operation that will never be posted, since its stream is over. */
  void drop() {
    release();
    stream.discard(request);
  }
}
