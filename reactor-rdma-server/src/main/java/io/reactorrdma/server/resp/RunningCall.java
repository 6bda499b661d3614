package io.reactorrdma.server.resp;

import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * One service call, and the subscriber to its handler. The handler signals on any thread; all else
 * is called on the connection's event loop.
 */
final class RunningCall extends BaseSubscriber<RespValue> {
  final long id;
  final Request request;
  final long size;

  /** Null unless the caller wants a stream and the route has one. */
  final @Nullable StreamCredit credit;

  private final Calls calls;
  private final @Nullable Deadline deadline;
  private final AtomicReference<@Nullable RespValue> lastFrame = new AtomicReference<>();
  private @Nullable Future<?> timer;

  RunningCall(Calls calls, long id, Request request, long size, long timeoutMs, long firstCredit) {
    this.calls = calls;
    this.id = id;
    this.request = request;
    this.size = size;
    this.deadline = timeoutMs == 0 ? null : Deadline.after(Duration.ofMillis(timeoutMs));
    this.credit =
        firstCredit != CallFrames.SINGLE && request.route.stream() != null
            ? new StreamCredit(calls, this, firstCredit)
            : null;
    request.streamed = credit != null;
  }

  void start() {
    try {
      if (request.route instanceof Route.Immediate route) {
        reply(route.handler().apply(request));
      } else {
        subscribeToHandler();
      }
    } catch (Throwable error) {
      hookOnError(error);
    }
    if (deadline != null && lastFrame.get() == null) {
      Runnable expire = () -> reply(CallFrames.TIMED_OUT);
      long leftNs = deadline.remaining().toNanos();
      timer = calls.connection.channel.eventLoop().schedule(expire, leftNs, TimeUnit.NANOSECONDS);
    }
  }

  private void subscribeToHandler() {
    Route.Stream stream = credit == null ? null : request.route.stream();
    Publisher<? extends RespValue> values =
        stream != null
            ? stream.apply(request)
            : ((Route.Deferred) request.route).handler().apply(request);
    if (values == null) {
      reply(null);
    } else {
      Flux.from(values).subscribe(this);
    }
  }

  void grant(long elements) {
    if (credit != null) {
      credit.add(elements);
    }
  }

  RespValue lastFrame() {
    return Exchange.orMissing(request, lastFrame.get());
  }

  /** Cancels the handler, if it is still running. */
  void close() {
    lastFrame.compareAndSet(null, Request.NO_REPLY);
    if (timer != null) {
      timer.cancel(false);
    }
    dispose();
  }

  @Override
  public Context currentContext() {
    return deadline == null ? Context.empty() : deadline.addTo(Context.empty());
  }

  @Override
  protected void hookOnSubscribe(Subscription subscription) {
    if (credit == null) {
      requestUnbounded();
    } else {
      credit.onSubscribed();
    }
  }

  @Override
  protected void hookOnNext(RespValue value) {
    if (credit == null) {
      reply(value);
    } else if (lastFrame.get() != null) {
      Operators.onDiscard(value, currentContext());
    } else if (value.isError()) {
      reply(value);
    } else {
      RespValue frame = CallFrames.frame(CallFrames.NEXT, id, value);
      calls.connection.output.post(frame, Context.empty());
      calls.connection.wakeAfterIo();
      credit.onElement(PushQueue.sizeOf(frame));
    }
  }

  @Override
  protected void hookOnComplete() {
    if (credit != null) {
      end(CallFrames.DONE, RespValue.nil());
    } else if (lastFrame.get() == null) {
      reply(null);
    }
  }

  @Override
  protected void hookOnError(Throwable error) {
    if (lastFrame.get() == null) {
      reply(Exchange.failure(request, error));
    }
  }

  @SuppressWarnings("ReferenceEquality") // NO_REPLY is a marker.
  private void reply(@Nullable RespValue value) {
    end(
        CallFrames.REPLY,
        value == Request.NO_REPLY ? RespValue.nil() : Exchange.orMissing(request, value));
  }

  private void end(RespValue kind, RespValue value) {
    if (lastFrame.compareAndSet(null, CallFrames.frame(kind, id, value))) {
      calls.onEnded(this);
    }
  }
}
