package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.server.resp.internal.Envelope;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One service call, and the subscriber to its handler. The handler signals on any thread; all else
 * is called on the connection's event loop.
 */
class RunningCall extends Exchange {
  final Calls calls;
  final Envelope envelope;

  private @Nullable Future<?> timer;

  RunningCall(Calls calls, Envelope envelope, Request request, long size) {
    super(request, size);
    this.calls = calls;
    this.envelope = envelope;
  }

  /** Takes what the handler returned. */
  void start(Object result) {
    await(result);
    if (envelope.deadline != null && reply() == null) {
      Runnable expire = () -> answer(CallFrames.TIMED_OUT);
      long leftNs = envelope.deadline.remaining().toNanos();
      timer = calls.connection.channel.eventLoop().schedule(expire, leftNs, TimeUnit.NANOSECONDS);
    }
  }

  /** Returns the frame that carries the call's reply. */
  RespValue lastFrame(RespValue reply) {
    return Calls.replyFrame(envelope, reply);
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
}
