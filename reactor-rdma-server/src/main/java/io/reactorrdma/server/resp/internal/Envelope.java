package io.reactorrdma.server.resp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a service call has beside its command, on the way in and on the way out. Thread-safe. */
public final class Envelope {
  private static final byte[][] NO_HEADERS = {};

  public final long id;
  public final @Nullable Deadline deadline;
  public final @Nullable Upload upload;

  /** The call's frame, in which the headers are read only when they are asked for. */
  private final byte[][] frame;

  private final int headersEnd;

  // Each is set before the signal that makes the loop read it.
  private @Nullable RespException notRun;
  private @Nullable RespException failure;

  private byte[][] replyHeaders = NO_HEADERS;
  private boolean headersChanged;

  public Envelope(
      long id, long timeoutMs, byte[][] frame, int headersEnd, @Nullable Upload upload) {
    this.id = id;
    this.deadline =
        timeoutMs == 0 ? null : Deadline.after(Duration.ofMillis(timeoutMs)).asCeiling();
    this.frame = frame;
    this.headersEnd = headersEnd;
    this.upload = upload;
  }

  public @Nullable String header(String name) {
    byte[] key = name.getBytes(UTF_8);
    for (int i = headersEnd - 2; i >= CallFrames.CALL_PREFIX_WORDS; i -= 2) {
      if (Arrays.equals(frame[i], key)) {
        return new String(frame[i + 1], UTF_8);
      }
    }
    return null;
  }

  public Map<String, String> headers() {
    return CallFrames.headers(frame, CallFrames.CALL_PREFIX_WORDS, headersEnd);
  }

  public synchronized void replyHeader(String name, String value) {
    replyHeaders = CallFrames.withOwnHeader(replyHeaders, name, value);
    headersChanged = true;
  }

  /** Returns a frame with all the reply's headers, if any has been set since the last one. */
  public @Nullable RespValue takeHeadersFrame() {
    // Without the lock: a header that counts was set before the value that it goes with.
    if (!headersChanged) {
      return null;
    }
    synchronized (this) {
      headersChanged = false;
      RespValue pairs = RespValue.array(Arrays.stream(replyHeaders).map(RespValue::bulk).toList());
      return CallFrames.frame(CallFrames.HEADERS, id, pairs);
    }
  }

  /** Marks the one error which says that this call, and not one that it made, did not run. */
  public void markNotRun(RespException refusal) {
    notRun = refusal;
  }

  public void onFailure(RespException error) {
    failure = error;
  }

  /** Returns the frame that goes before this reply if it says that the call did not run. */
  @SuppressWarnings("ReferenceEquality")
  public @Nullable RespValue refusalFrame(RespValue reply) {
    return notRun != null && errorBehind(reply) == notRun
        ? CallFrames.frame(CallFrames.REFUSED, id, reply)
        : null;
  }

  /** A deadline may have answered before the handler failed. */
  private @Nullable RespException errorBehind(RespValue reply) {
    RespException error = failure;
    return error != null && reply.isError() && error.getMessage().equals(reply.asString())
        ? error
        : null;
  }

  /** Returns the frame that ends the call with this reply. */
  public RespValue replyFrame(RespValue reply) {
    RespException error = errorBehind(reply);
    RespValue details = error == null ? null : error.details();
    if (details != null) {
      return RespValue.push(CallFrames.REPLY, RespValue.integer(id), reply, details);
    }
    return CallFrames.frame(CallFrames.REPLY, id, reply);
  }
}
