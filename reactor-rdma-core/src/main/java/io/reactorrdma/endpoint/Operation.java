package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import org.jspecify.annotations.Nullable;

/**
 * A work request on its way. It holds a lease on its memory until it is released. Owned by the
 * endpoint's loop.
 */
final class Operation {
  /** Memory of the endpoint's own, which the device uses in place of the request's. */
  record Staging(Lease lease, int offset, Runnable free) {}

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

  /**
   * For an abandoned receive: a bit for each of its ranges that is {@linkplain ShadowedBytes
   * shadowed}.
   */
  int shadowed;

  Operation(WorkStream<?> stream, WorkRequest request) {
    this.stream = stream;
    this.request = request;
    this.length = request.length();
  }

  /** Takes the leases on the request's memory: all of them or, if it returns false, none. */
  boolean acquire() {
    for (int i = 0; i < request.leases(); i++) {
      if (!request.lease(i).acquire()) {
        releaseLeases(i);
        return false;
      }
    }
    return true;
  }

  private void releaseLeases(int count) {
    for (int i = 0; i < count; i++) {
      request.lease(i).release();
    }
  }

  /** Returns a second operation for the same request, with leases of its own. */
  Operation duplicate() {
    for (int i = 0; i < request.leases(); i++) {
      request.lease(i).retain();
    }
    return new Operation(stream, request);
  }

  Completion completion() {
    return new Completion(request, length, arrival, value);
  }

  void release() {
    releaseLeases(request.leases());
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
