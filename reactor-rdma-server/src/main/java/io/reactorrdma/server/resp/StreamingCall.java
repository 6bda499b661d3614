package io.reactorrdma.server.resp;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.Outflow;
import io.reactorrdma.resp.internal.RespEncoder;
import io.reactorrdma.server.resp.internal.Envelope;
import io.reactorrdma.server.resp.internal.Output;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * A call that is answered element by element. It asks the handler for what the caller's credit
 * allows, and for nothing while the connection's output waits. Thread-safe.
 */
final class StreamingCall extends RunningCall {
  private record Lent(RespValue.BulkString view, ByteBuf buffer) {
    /** Lets go of the buffer. The view may still be signalled, so it keeps a copy. */
    void release() {
      try {
        view.asBytes();
      } finally {
        buffer.release();
      }
    }
  }

  private final Outflow outflow = new Outflow();

  /** True also until the handler has been subscribed to. */
  private boolean paused = true;

  /** Only the newest element stays in its buffer, since an operator may drop any of them. */
  private @Nullable Lent lent;

  StreamingCall(Calls calls, Envelope envelope, Request request, long size, long credit) {
    super(calls, envelope, request, size);
    outflow.grant(credit);
    request.stream = this;
  }

  /** Takes over a buffer, and returns the element that stands for it. */
  RespValue element(ByteBuf buffer) {
    if (buffer.readableBytes() <= RespEncoder.MAX_GATHERED_BYTES) {
      return RespValue.bulk(Request.copyAndRelease(buffer));
    }
    RespValue.BulkString view = RespValue.BulkString.viewOf(buffer);
    lend(new Lent(view, buffer));
    if (reply() != null) {
      lend(null);
    }
    return view;
  }

  void grant(long elements) {
    synchronized (this) {
      outflow.grant(elements);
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
    return reply.isError()
        ? super.lastFrame(reply)
        : CallFrames.frame(CallFrames.DONE, envelope.id, reply);
  }

  @Override
  void close() {
    try {
      super.close();
    } finally {
      lend(null);
    }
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
      send(value);
    }
  }

  @Override
  protected void hookOnComplete() {
    answer(RespValue.nil());
  }

  private void lend(@Nullable Lent next) {
    Lent earlier;
    synchronized (this) {
      earlier = lent;
      lent = next;
    }
    if (earlier != null) {
      earlier.release();
    }
  }

  /** Takes over the buffer behind an element, if it is the one that is lent. */
  @SuppressWarnings("ReferenceEquality")
  private synchronized @Nullable ByteBuf claim(RespValue element) {
    Lent last = lent;
    if (last == null || last.view != element) {
      return null;
    }
    lent = null;
    return last.buffer;
  }

  private void send(RespValue element) {
    Output output = calls.connection.output;
    RespValue headers = envelope.takeHeadersFrame();
    if (headers != null) {
      output.post(headers, Context.empty());
    }
    RespValue frame = CallFrames.frame(CallFrames.NEXT, envelope.id, element);
    ByteBuf buffer = claim(element);
    long sizeBytes =
        buffer == null ? output.post(frame, Context.empty()) : output.postView(frame, buffer);
    calls.connection.wakeAfterIo();
    synchronized (this) {
      outflow.onSent(sizeBytes);
    }
    topUp();
  }

  private void topUp() {
    long wanted;
    synchronized (this) {
      if (paused || !outflow.isDue()) {
        return;
      }
      paused = !calls.hasRoom();
      wanted = paused ? 0 : outflow.takeDemand();
    }
    if (wanted > 0) {
      request(wanted);
    } else {
      calls.onPaused(this);
    }
  }
}
