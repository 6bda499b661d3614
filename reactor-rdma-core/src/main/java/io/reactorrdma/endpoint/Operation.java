package io.reactorrdma.endpoint;

import io.reactorrdma.endpoint.internal.memory.Lease;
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

  /** For an abandoned receive: whether its buffer is {@linkplain ShadowedBytes shadowed}. */
  boolean shadowed;

  Operation(WorkStream<?> stream, WorkRequest request) {
    this.stream = stream;
    this.request = request;
    this.length = request.length();
  }

  /** Returns a second operation for the same request, with a lease of its own. */
  Operation duplicate() {
    Lease lease = request.lease();
    if (lease != null) {
      lease.retain();
    }
    return new Operation(stream, request);
  }

  Completion completion() {
    return new Completion(request, length, arrival, value);
  }

  void release() {
    Lease lease = request.lease();
    if (lease != null) {
      lease.release();
    }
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
