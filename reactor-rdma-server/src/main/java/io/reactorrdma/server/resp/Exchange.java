package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.CorePublisher;
import reactor.core.Fuseable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** A request whose reply may come later. Completed on any thread, and read by the event loop. */
class Exchange extends BaseSubscriber<RespValue> {
  private static final Logger log = LoggerFactory.getLogger(RespHandler.class);
  private static final AtomicReferenceFieldUpdater<Exchange, @Nullable RespValue> REPLY =
      AtomicReferenceFieldUpdater.newUpdater(Exchange.class, RespValue.class, "reply");

  final Request request;
  final long size;
  private volatile @Nullable RespValue reply;
  private @Nullable Context context;

  Exchange(Request request, long size) {
    this.request = request;
    this.size = size;
  }

  /**
   * Calls a route's handler. Returns the reply if it is known, as for a failure or a constant such
   * as {@code Mono.just}, and otherwise the handler's publisher.
   */
  static Object call(Function<Request, ?> handler, Request request) {
    try {
      Object result = handler.apply(request);
      if (result instanceof Mono<?> && result instanceof Fuseable.ScalarCallable<?> constant) {
        result = constant.call();
      }
      return result == null ? missing(request) : result;
    } catch (Throwable error) {
      return failure(request, error);
    }
  }

  private static RespValue missing(Request request) {
    log.warn("The handler of {} gave no reply. For a null reply, give RespValue.nil()", request);
    return RespValue.error("ERR the handler of '" + request.name() + "' gave no reply");
  }

  /** Only a RespException is meant for the client: other messages may hold secrets. */
  private static RespValue failure(Request request, Throwable error) {
    if (error instanceof RespException refusal) {
      if (request.envelope != null) {
        request.envelope.onFailure(refusal);
      }
      return RespValue.error(refusal.getMessage());
    }
    if (error instanceof OutOfMemoryError) {
      // Closing frees what the connection holds, and its pipelined commands would fail alike.
      request.session().close();
    }
    log.warn("The handler of {} failed", request, error);
    return RespValue.error(
        "ERR the handler of '" + request.name() + "' failed; the server's log has the cause");
  }

  @Nullable RespValue reply() {
    return reply;
  }

  /** Takes the reply from what {@link #call} returned. */
  @SuppressWarnings("unchecked") // The builder's methods take no handler of anything else.
  void await(Object result) {
    if (result instanceof RespValue value) {
      answer(value);
      return;
    }
    try {
      ((CorePublisher<RespValue>) result).subscribe(this);
    } catch (Throwable fatal) {
      // Reactor throws errors such as StackOverflowError instead of signalling them.
      hookOnError(fatal);
    }
  }

  /** Answers with an error, unless there is a reply, and cancels the handler. */
  void fail(RespException cause) {
    hookOnError(cause);
    dispose();
  }

  /** Sets the reply, unless there is one, and has it written. */
  void answer(RespValue value) {
    if (setReply(value)) {
      onReply();
    }
  }

  boolean setReply(RespValue value) {
    return REPLY.compareAndSet(this, null, value);
  }

  void onReply() {
    request.session().owner.wake();
  }

  @Override
  public Context currentContext() {
    Context known = context;
    if (known == null) {
      known = request.firstContext();
      context = known;
    }
    return known;
  }

  @Override
  protected void hookOnNext(RespValue value) {
    answer(value);
  }

  @Override
  protected void hookOnComplete() {
    if (reply == null) {
      answer(missing(request));
    }
  }

  @Override
  protected void hookOnError(Throwable error) {
    if (reply == null) {
      answer(failure(request, error));
    }
  }
}
