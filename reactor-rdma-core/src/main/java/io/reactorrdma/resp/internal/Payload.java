package io.reactorrdma.resp.internal;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.resp.RespProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * The string that a decoder is reading, and the CRLF after it. It collects in an array or, if it is
 * large and a buffer is wanted, stays in the input's buffers. Owned by its decoder's thread.
 */
final class Payload {
  static final int MAX_BYTES = Integer.MAX_VALUE - 16;

  final Accumulator bytes = new Accumulator();

  private final String badEnd;
  private final Accumulator lineEnd = new Accumulator();
  private @Nullable SlicedPayload sliced;
  private int end;
  private int expected;

  /** Takes the problem to report if a string does not end in CRLF. */
  Payload(String badEnd) {
    this.badEnd = badEnd;
  }

  /** Starts a string, or the next chunk of one. */
  void start(int length, boolean chunk, boolean inBuffers) {
    end = bytes.length() + length;
    // Growing only to the end of each chunk would copy a streamed string once per chunk.
    expected = chunk ? MAX_BYTES : end;
    sliced = inBuffers ? new SlicedPayload(length) : null;
  }

  /** Takes some of what has arrived, and tells whether the CRLF has been read. */
  boolean fill(ByteBuf in) {
    if (sliced == null) {
      bytes.append(in, Math.min(end - bytes.length(), in.readableBytes()), expected);
    } else if (sliced.arrivedBytes() < end) {
      sliced.fill(in);
    }
    if ((sliced == null ? bytes.length() : sliced.arrivedBytes()) < end || !lineEnd.fill(in, 2)) {
      return false;
    } else if (lineEnd.array()[0] != '\r' || lineEnd.array()[1] != '\n') {
      throw new RespProtocolException(badEnd);
    }
    lineEnd.clear();
    return true;
  }

  int retainedBytes() {
    return sliced == null ? bytes.array().length : sliced.arrivedBytes();
  }

  /** Gives the string to the caller to release, or null if it is in {@link #bytes}. */
  @Nullable ByteBuf takeBuffer() {
    ByteBuf taken = sliced == null ? null : sliced.buffer();
    sliced = null;
    return taken;
  }
}
