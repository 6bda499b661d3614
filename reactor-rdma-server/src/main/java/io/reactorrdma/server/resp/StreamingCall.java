package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * A call that is answered element by element. It turns the caller's credit into demand on the
 * handler: it never asks for more than the caller has, asks for nothing while the connection's
 * output waits, and asks for fewer elements at a time as they get larger. Thread-safe.
 */
final class StreamingCall extends RunningCall {
  /** What the caller has allowed, and the handler has not yet been asked for. */
  private long unused;

  private long outstanding;

  /** It is 1 until the first element shows a size. */
  private long maxOutstanding = 1;

  /** True also until the handler has been subscribed to. */
  private boolean paused = true;

  StreamingCall(Calls calls, long id, long timeoutMs, Request request, long size, long credit) {
    super(calls, id, timeoutMs, request, size);
    this.unused = credit;
    request.streamed = true;
  }

  void grant(long elements) {
    synchronized (this) {
      unused = Operators.addCap(unused, Math.max(0, elements));
    }
    topUp();
  }

  void resume() {
    synchronized (this) {
      paused = false;
    }
    topUp();
  }

  @Override
  RespValue lastFrame(RespValue reply) {
    return reply.isError() ? super.lastFrame(reply) : CallFrames.frame(CallFrames.DONE, id, reply);
  }

  @Override
  protected void hookOnSubscribe(Subscription subscription) {
    resume();
  }

  @Override
  protected void hookOnNext(RespValue value) {
    if (reply() != null) {
      Operators.onDiscard(value, currentContext());
    } else if (value.isError()) {
      answer(value);
    } else {
      send(CallFrames.frame(CallFrames.NEXT, id, value));
    }
  }

  @Override
  protected void hookOnComplete() {
    answer(RespValue.nil());
  }

  private void send(RespValue frame) {
    long sizeBytes = calls.connection.output.post(frame, Context.empty());
    calls.connection.wakeAfterIo();
    synchronized (this) {
      outstanding--;
      long fitting = Math.max(1, Calls.STREAM_BACKLOG_BYTES / sizeBytes);
      maxOutstanding = Math.min(fitting, Math.min(8 * maxOutstanding, CallFrames.STREAM_WINDOW));
    }
    topUp();
  }

  private void topUp() {
    long wanted;
    synchronized (this) {
      if (paused || unused == 0 || outstanding > maxOutstanding / 2) {
        return;
      }
      paused = !calls.hasRoom();
      wanted = paused ? 0 : Math.min(unused, maxOutstanding - outstanding);
      unused -= wanted;
      outstanding += wanted;
    }
    if (wanted > 0) {
      request(wanted);
    } else {
      calls.onPaused(this);
    }
  }
}
