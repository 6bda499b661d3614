package io.reactorrdma.server.resp;

import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;

/**
 * One service call, and the subscriber to its handler. The handler signals on any thread; all else
 * is called on the connection's event loop.
 */
class RunningCall extends Exchange {
  final Calls calls;
  final long id;

  private final @Nullable Deadline deadline;
  private @Nullable Future<?> timer;

  RunningCall(Calls calls, long id, long timeoutMs, Request request, long size) {
    super(request, size);
    this.calls = calls;
    this.id = id;
    this.deadline = timeoutMs == 0 ? null : Deadline.after(Duration.ofMillis(timeoutMs));
  }

  void start(Function<Request, ?> handler) {
    await(call(handler, request));
    if (deadline != null && reply() == null) {
      Runnable expire = () -> answer(CallFrames.TIMED_OUT);
      long leftNs = deadline.remaining().toNanos();
      timer = calls.connection.channel.eventLoop().schedule(expire, leftNs, TimeUnit.NANOSECONDS);
    }
  }

  /** Returns the frame that carries the call's reply. */
  @SuppressWarnings("ReferenceEquality") // NO_REPLY is a marker.
  RespValue lastFrame(RespValue reply) {
    return CallFrames.frame(
        CallFrames.REPLY, id, reply == Request.NO_REPLY ? RespValue.nil() : reply);
  }

  /** Cancels the handler, if it is still running. */
  void close() {
    setReply(Request.NO_REPLY);
    if (timer != null) {
      timer.cancel(false);
    }
    dispose();
  }

  @Override
  void onReply() {
    calls.onEnded(this);
  }

  @Override
  public Context currentContext() {
    return deadline == null ? Context.empty() : deadline.addTo(Context.empty());
  }
}
