package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Fuseable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;

/** A request whose reply may come later. Completed on any thread, and read by the event loop. */
final class Exchange extends BaseSubscriber<RespValue> {
  private static final Logger log = LoggerFactory.getLogger(RespHandler.class);

  final Request request;
  final long size;
  private final Runnable onReply;
  private volatile @Nullable RespValue reply;

  Exchange(Request request, Runnable onReply) {
    this.request = request;
    this.size = request.sizeBytes();
    this.onReply = onReply;
  }

  /** Returns the reply of a constant such as {@code Mono.just}, or null for any other Mono. */
  static @Nullable RespValue constantReply(Request request, Mono<? extends RespValue> mono)
      throws Exception {
    return mono instanceof Fuseable.ScalarCallable<?>
        ? orMissing(request, (RespValue) ((Callable<?>) mono).call())
        : null;
  }

  static RespValue orMissing(Request request, @Nullable RespValue reply) {
    if (reply != null) {
      return reply;
    }
    log.warn("The handler of {} gave no reply. For a null reply, give RespValue.nil()", request);
    return RespValue.error("ERR the handler of '" + request.name() + "' gave no reply");
  }

  /** Only a RespException is meant for the client: other messages may hold secrets. */
  static RespValue failure(Request request, Throwable error) {
    if (error instanceof RespException refusal) {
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

  void start(Mono<? extends RespValue> mono) {
    try {
      mono.subscribe(this);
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

  @Override
  protected void hookOnNext(RespValue value) {
    reply = value;
    onReply.run();
  }

  @Override
  protected void hookOnComplete() {
    if (reply == null) {
      hookOnNext(orMissing(request, null));
    }
  }

  @Override
  protected void hookOnError(Throwable error) {
    if (reply == null) {
      hookOnNext(failure(request, error));
    }
  }
}
